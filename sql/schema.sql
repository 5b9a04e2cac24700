-- Format 1. There are no keys or indexes: on large tables they make the file grow with every delete.
-- Naming the compression of coordinates spares DuckDB trying the others.

CREATE TABLE settings (name VARCHAR, value VARCHAR);
COMMENT ON TABLE settings IS 'format_version; min_count, the least count of a CND row; and origin: observed, or imported or exported for a file with CND tables alone';

-- The reference

CREATE TABLE entries (
    entry_id INTEGER, id VARCHAR, pdb_id VARCHAR, name VARCHAR, title VARCHAR, method VARCHAR,
    resolution DOUBLE, deposited DATE, revised DATE, predicted BOOLEAN, digest VARCHAR,
    file VARCHAR, file_stamp VARCHAR
);
COMMENT ON TABLE entries IS 'The native structures of the reference: the first model of each file';
COMMENT ON COLUMN entries.id IS 'The PDB id if the file declares one, else the start of its digest. Parts of one PDB entry share it';
COMMENT ON COLUMN entries.name IS 'The file name without folders and extensions';
COMMENT ON COLUMN entries.resolution IS 'In Å';
COMMENT ON COLUMN entries.digest IS 'A hash of the sequences and CA coordinates';
COMMENT ON COLUMN entries.file_stamp IS 'A hash of path, size and time, by which ingest skips unchanged files';

CREATE TABLE chains (
    chain_id INTEGER, entry_id INTEGER, chain VARCHAR, author_id VARCHAR, segid VARCHAR,
    length INTEGER, first_number INTEGER, last_number INTEGER, sequence VARCHAR, digest VARCHAR
);
COMMENT ON TABLE chains IS 'The protein chains of each entry';
COMMENT ON COLUMN chains.chain IS 'The author''s id, extended where chains of an entry share one';

CREATE TABLE residues (
    chain_id INTEGER, position INTEGER, number INTEGER, icode VARCHAR, residue VARCHAR,
    n_x DECIMAL(9,3) USING COMPRESSION bitpacking,
    n_y DECIMAL(9,3) USING COMPRESSION bitpacking,
    n_z DECIMAL(9,3) USING COMPRESSION bitpacking,
    ca_x DECIMAL(9,3) USING COMPRESSION bitpacking,
    ca_y DECIMAL(9,3) USING COMPRESSION bitpacking,
    ca_z DECIMAL(9,3) USING COMPRESSION bitpacking,
    c_x DECIMAL(9,3) USING COMPRESSION bitpacking,
    c_y DECIMAL(9,3) USING COMPRESSION bitpacking,
    c_z DECIMAL(9,3) USING COMPRESSION bitpacking,
    o_x DECIMAL(9,3) USING COMPRESSION bitpacking,
    o_y DECIMAL(9,3) USING COMPRESSION bitpacking,
    o_z DECIMAL(9,3) USING COMPRESSION bitpacking
);
COMMENT ON TABLE residues IS 'Every amino acid with a CA, and its backbone coordinates in Å (NULL if missing)';
COMMENT ON COLUMN residues.position IS 'Place in chains.sequence, from 1';
COMMENT ON COLUMN residues.number IS 'The author''s residue number';

CREATE MACRO spell(key) AS ltrim(concat(
    chr((((key >> 50) & 31) + 64)::INTEGER), chr((((key >> 45) & 31) + 64)::INTEGER),
    chr((((key >> 40) & 31) + 64)::INTEGER), chr((((key >> 35) & 31) + 64)::INTEGER),
    chr((((key >> 30) & 31) + 64)::INTEGER), chr((((key >> 25) & 31) + 64)::INTEGER),
    chr((((key >> 20) & 31) + 64)::INTEGER), chr((((key >> 15) & 31) + 64)::INTEGER),
    chr((((key >> 10) & 31) + 64)::INTEGER), chr((((key >> 5) & 31) + 64)::INTEGER),
    chr((((key >> 0) & 31) + 64)::INTEGER)
), '@');
COMMENT ON MACRO spell IS 'The letters of a key, which packs them at five bits each';

CREATE TABLE observation_rows (
    chain_id INTEGER, position INTEGER, core INTEGER, flanks INTEGER, reach INTEGER,
    minus2_x DECIMAL(5,3) USING COMPRESSION bitpacking,
    minus2_y DECIMAL(5,3) USING COMPRESSION bitpacking,
    minus2_z DECIMAL(5,3) USING COMPRESSION bitpacking,
    plus2_x DECIMAL(5,3) USING COMPRESSION bitpacking,
    plus2_y DECIMAL(5,3) USING COMPRESSION bitpacking,
    plus2_z DECIMAL(5,3) USING COMPRESSION bitpacking,
    minus4_x DECIMAL(5,3) USING COMPRESSION bitpacking,
    minus4_y DECIMAL(5,3) USING COMPRESSION bitpacking,
    minus4_z DECIMAL(5,3) USING COMPRESSION bitpacking,
    plus4_x DECIMAL(5,3) USING COMPRESSION bitpacking,
    plus4_y DECIMAL(5,3) USING COMPRESSION bitpacking,
    plus4_z DECIMAL(5,3) USING COMPRESSION bitpacking,
    context_key BIGINT AS (((flanks >> 15)::BIGINT << 40) | (core::BIGINT << 15) | (flanks & 32767))
);
COMMENT ON TABLE observation_rows IS 'Storage behind observations. core is the key of the middle 5-mer, and flanks that of the three letters on each side';

CREATE VIEW observations AS
SELECT o.chain_id AS chain_id, o.position AS position, spell(o.context_key) AS context,
    o.reach AS reach,
    o.minus2_x AS minus2_x, o.minus2_y AS minus2_y, o.minus2_z AS minus2_z,
    o.plus2_x AS plus2_x, o.plus2_y AS plus2_y, o.plus2_z AS plus2_z,
    o.minus4_x AS minus4_x, o.minus4_y AS minus4_y, o.minus4_z AS minus4_z,
    o.plus4_x AS plus4_x, o.plus4_y AS plus4_y, o.plus4_z AS plus4_z
FROM observation_rows o;
COMMENT ON VIEW observations IS 'A row for each residue in the middle of an unbroken window: the carbonyl C at offsets -2, +2, -4 and +4 in its frame, in Å. context is the 11 letters around it, with _ beyond its reach, the unbroken residues on each side (2 to 5)';

CREATE TABLE cnd (
    length INTEGER, sequence VARCHAR, n BIGINT,
    mean_minus2_x DOUBLE, mean_minus2_y DOUBLE, mean_minus2_z DOUBLE,
    mean_plus2_x DOUBLE, mean_plus2_y DOUBLE, mean_plus2_z DOUBLE,
    mean_minus4_x DOUBLE, mean_minus4_y DOUBLE, mean_minus4_z DOUBLE,
    mean_plus4_x DOUBLE, mean_plus4_y DOUBLE, mean_plus4_z DOUBLE,
    std_minus2_x DOUBLE, std_minus2_y DOUBLE, std_minus2_z DOUBLE,
    std_plus2_x DOUBLE, std_plus2_y DOUBLE, std_plus2_z DOUBLE,
    std_minus4_x DOUBLE, std_minus4_y DOUBLE, std_minus4_z DOUBLE,
    std_plus4_x DOUBLE, std_plus4_y DOUBLE, std_plus4_z DOUBLE,
    key BIGINT
);
COMMENT ON TABLE cnd IS 'Configurational native distributions: count, mean and population standard deviation in Å of each coordinate, by sequence. Lengths 5 and 7 have no values at offsets -4 and +4';
COMMENT ON COLUMN cnd.key IS 'The sequence at five bits a letter';

CREATE VIEW segments AS
SELECT o.chain_id AS chain_id, o.position AS position, l.length AS length,
    (o.context_key >> (5 * (5 - l.length // 2))) & ((1::BIGINT << (5 * l.length)) - 1) AS key,
    spell(key) AS sequence,
    o.minus2_x AS minus2_x, o.minus2_y AS minus2_y, o.minus2_z AS minus2_z,
    o.plus2_x AS plus2_x, o.plus2_y AS plus2_y, o.plus2_z AS plus2_z,
    CASE WHEN l.length >= 9 THEN o.minus4_x END AS minus4_x,
    CASE WHEN l.length >= 9 THEN o.minus4_y END AS minus4_y,
    CASE WHEN l.length >= 9 THEN o.minus4_z END AS minus4_z,
    CASE WHEN l.length >= 9 THEN o.plus4_x END AS plus4_x,
    CASE WHEN l.length >= 9 THEN o.plus4_y END AS plus4_y,
    CASE WHEN l.length >= 9 THEN o.plus4_z END AS plus4_z
FROM observation_rows o, (VALUES (5), (7), (9), (11)) l(length)
WHERE l.length <= 2 * o.reach + 1;
COMMENT ON VIEW segments IS 'The observations in the shape of the OPUS-CSF paper: a row for each window of each length, at the position of its middle residue';

CREATE VIEW sequence_repeats AS
SELECT s.length AS length, spell(s.key) AS sequence, count(*) AS n
FROM segments s GROUP BY s.length, s.key
UNION ALL
SELECT c.length AS length, c.sequence AS sequence, c.n AS n
FROM cnd c WHERE (SELECT value FROM settings WHERE name = 'origin') <> 'observed';
COMMENT ON VIEW sequence_repeats IS 'How often each sequence occurs, however seldom. A file with CND tables alone knows only the sequences in them';

-- Saved scores

CREATE TABLE scores (
    score_id BIGINT, file VARCHAR, model INTEGER, target VARCHAR, residues INTEGER, rank INTEGER,
    rank_score DOUBLE, ranked_by VARCHAR, csf DOUBLE, csf_per_coordinate DOUBLE,
    coverage_5 DOUBLE, coverage_7 DOUBLE, coverage_9 DOUBLE, coverage_11 DOUBLE,
    logodds DOUBLE,
    logodds_local DOUBLE, logodds_pairs DOUBLE, logodds_shape DOUBLE, logodds_burial DOUBLE,
    logodds_packing DOUBLE, logodds_clash DOUBLE,
    reason VARCHAR, left_out VARCHAR,
    digest VARCHAR, trace_digest VARCHAR,
    method VARCHAR, settings VARCHAR, version VARCHAR, saved_at TIMESTAMP
);
COMMENT ON TABLE scores IS 'A row for each scored model. Lower is better for every score. Ranks hold within one target and saved_at';
COMMENT ON COLUMN scores.rank_score IS 'The ranked_by score, plus a charge for what the model lacks and a rival has';
COMMENT ON COLUMN scores.reason IS 'Why a score is NULL';
COMMENT ON COLUMN scores.left_out IS 'Reference entries that were left out of CSF for this target';
COMMENT ON COLUMN scores.digest IS 'A hash of the sequences and backbone coordinates';
COMMENT ON COLUMN scores.trace_digest IS 'As entries.digest and chain_assignments.digest';
COMMENT ON COLUMN scores.saved_at IS 'UTC; the same for all rows of a run';

CREATE TABLE residue_scores (
    score_id BIGINT, chain VARCHAR, position INTEGER, number INTEGER, icode VARCHAR,
    residue VARCHAR, csf FLOAT, logodds FLOAT,
    logodds_local FLOAT, logodds_pairs FLOAT, logodds_shape FLOAT, logodds_burial FLOAT,
    logodds_packing FLOAT, logodds_clash FLOAT,
    ca_x DECIMAL(9,3) USING COMPRESSION bitpacking,
    ca_y DECIMAL(9,3) USING COMPRESSION bitpacking,
    ca_z DECIMAL(9,3) USING COMPRESSION bitpacking
);
COMMENT ON TABLE residue_scores IS 'Scores by residue, for the two best models of each target, or for all after score --level residues. A window counts at its middle residue';

-- Saved assignments

CREATE TABLE assigned_chains (
    assignment_id BIGINT, file VARCHAR, model INTEGER, chain VARCHAR, residues INTEGER,
    sequence VARCHAR, codes VARCHAR, helix DOUBLE, strand DOUBLE, bits DOUBLE, null_bits DOUBLE,
    digest VARCHAR, chain_digest VARCHAR,
    method VARCHAR, settings VARCHAR, version VARCHAR, saved_at TIMESTAMP
);
COMMENT ON TABLE assigned_chains IS 'Storage behind chain_assignments';

CREATE TABLE assigned_residues (
    assignment_id BIGINT, position INTEGER, number INTEGER, icode VARCHAR, residue VARCHAR,
    code VARCHAR, state VARCHAR, element INTEGER, sheet INTEGER, bulge BOOLEAN, confidence FLOAT
);
COMMENT ON TABLE assigned_residues IS 'Storage behind residue_assignments';

CREATE TABLE assigned_elements (
    assignment_id BIGINT, element INTEGER, first_position INTEGER, last_position INTEGER,
    first_number INTEGER, first_icode VARCHAR, last_number INTEGER, last_icode VARCHAR,
    code VARCHAR, sheet INTEGER, bits_saved DOUBLE
);
COMMENT ON TABLE assigned_elements IS 'Storage behind elements';

CREATE TABLE assigned_segments (
    assignment_id BIGINT, first_position INTEGER, last_position INTEGER,
    code VARCHAR, bits DOUBLE, bits_saved DOUBLE
);
COMMENT ON TABLE assigned_segments IS 'Storage behind sst_segments';

CREATE TABLE strand_pairings (
    assignment_id BIGINT, element INTEGER, partner_assignment_id BIGINT, partner_element INTEGER,
    sense VARCHAR
);
COMMENT ON TABLE strand_pairings IS 'Strands that lie side by side, each pair once; sense is parallel or antiparallel';

CREATE VIEW chain_assignments AS
SELECT a.assignment_id AS assignment_id, r.chain_id AS chain_id, a.file AS file, a.model AS model,
    a.chain AS chain, a.residues AS residues, a.sequence AS sequence, a.codes AS codes,
    a.helix AS helix, a.strand AS strand, a.bits AS bits, a.null_bits AS null_bits,
    a.digest AS digest, a.method AS method, a.settings AS settings, a.version AS version,
    a.saved_at AS saved_at
FROM assigned_chains a
LEFT JOIN (
    -- Copies of one content, assigned or stored, pair up once.
    SELECT min(x.assignment_id) AS assignment_id, min(c.chain_id) AS chain_id
    FROM assigned_chains x
    JOIN entries e ON e.digest = x.digest
    JOIN chains c ON c.entry_id = e.entry_id AND c.digest = x.chain_digest
    GROUP BY x.digest, x.chain_digest, x.method, x.settings
) r USING (assignment_id);
COMMENT ON VIEW chain_assignments IS 'A row for each assigned chain, with its message lengths in bits. chain_id is set where the same content is in the reference';

CREATE VIEW residue_assignments AS
SELECT a.assignment_id AS assignment_id, a.chain_id AS chain_id, a.file AS file, a.model AS model,
    a.chain AS chain, a.method AS method, a.settings AS settings, x.position AS position,
    x.number AS number, x.icode AS icode, x.residue AS residue, x.code AS code, x.state AS state,
    x.element AS element, x.sheet AS sheet, x.bulge AS bulge, x.confidence AS confidence
FROM assigned_residues x JOIN chain_assignments a USING (assignment_id);
COMMENT ON VIEW residue_assignments IS 'Secondary structure by residue. Joins to residues and observations USING (chain_id, position)';

CREATE VIEW elements AS
SELECT a.assignment_id AS assignment_id, a.chain_id AS chain_id, a.file AS file, a.model AS model,
    a.chain AS chain, a.method AS method, a.settings AS settings, x.element AS element,
    x.first_position AS first_position, x.last_position AS last_position,
    x.first_number AS first_number, x.first_icode AS first_icode, x.last_number AS last_number,
    x.last_icode AS last_icode, x.code AS code, x.sheet AS sheet, x.bits_saved AS bits_saved
FROM assigned_elements x JOIN chain_assignments a USING (assignment_id);
COMMENT ON VIEW elements IS 'The final helices, strands, turns and coil. Sheets are numbered within a model';

CREATE VIEW sst_segments AS
SELECT a.assignment_id AS assignment_id, a.chain_id AS chain_id, a.file AS file, a.model AS model,
    a.chain AS chain, a.method AS method, a.settings AS settings,
    x.first_position AS first_position, x.last_position AS last_position, x.code AS code,
    x.bits AS bits, x.bits_saved AS bits_saved
FROM assigned_segments x JOIN chain_assignments a USING (assignment_id);
COMMENT ON VIEW sst_segments IS 'The raw segments of the shortest message, before post-processing. Neighbours share an end point';
