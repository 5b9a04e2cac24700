-- What the file holds
SELECT (SELECT value FROM settings WHERE name = 'origin') AS origin,
    (SELECT value::INTEGER FROM settings WHERE name = 'min_count') AS min_count,
    (SELECT count(*) FROM entries) AS entries,
    (SELECT count(*) FROM chains) AS chains,
    (SELECT count(*) FROM residues) AS residues,
    (SELECT histogram(length) FROM cnd) AS cnd_sizes,
    (SELECT count(*) FROM scores) AS scored_models,
    (SELECT count(DISTINCT (saved_at, target)) FROM scores) AS targets,
    (SELECT count(*) FROM chain_assignments) AS assigned_chains,
    (SELECT coalesce(sum(residues), 0) FROM chain_assignments) AS assigned_residues
