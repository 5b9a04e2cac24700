SELECT number, ascii(icode)::UTINYINT AS icode, COLUMNS('_[xyz]$')::DOUBLE
FROM residues
WHERE chain_id IN (SELECT chain_id FROM chains WHERE entry_id IN (FROM wanted))
ORDER BY chain_id, position
