SELECT entry_id, e.pdb_id, e.revised::VARCHAR,
    c.chain, c.digest, c.length, c.first_number, c.last_number
FROM entries e JOIN chains c USING (entry_id)
ORDER BY entry_id, chain_id
