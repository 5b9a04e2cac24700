SELECT entry_id, reach, context_key, COLUMNS('^(minus|plus)')::DOUBLE
FROM observations JOIN chains USING (chain_id)
WHERE {condition}
