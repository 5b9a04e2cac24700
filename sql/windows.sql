SELECT entry_id, context_key, COLUMNS('^(minus|plus)')::DOUBLE
FROM (FROM observation_rows WHERE {chains}) JOIN chains USING (chain_id)
WHERE core IN (FROM wanted)
ORDER BY entry_id, chain_id, position
