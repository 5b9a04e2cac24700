SELECT entry_id FROM entries
WHERE digest NOT IN (
    SELECT digest FROM assigned_chains WHERE method = $method AND settings = $settings
)
