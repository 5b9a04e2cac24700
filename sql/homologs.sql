SELECT DISTINCT grouping_id, entry_id
FROM observations
JOIN wanted ON wanted.key = {key}
JOIN chains USING (chain_id)
