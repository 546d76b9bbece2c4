-- Each call of a master is one statement, so one that freezes holds no lock.

CREATE TABLE minimr_master (
    version bigint NOT NULL,
    cluster text NOT NULL,   -- names its folder in --spool
    key_fingerprint text,    -- NULL until a master has settled the key
    epoch bigint NOT NULL DEFAULT 0,
    holder text,             -- of the lease; NULL once it was given up
    expires timestamptz,
    changes bigint NOT NULL DEFAULT 0,  -- made in this epoch
    last_id bigint NOT NULL DEFAULT 0,
    workers bigint NOT NULL DEFAULT 0
);

CREATE TABLE minimr_jobs (id bigint PRIMARY KEY, record bytea NOT NULL);

CREATE TABLE minimr_entries (
    job bigint,
    number bigint GENERATED ALWAYS AS IDENTITY,
    entry bytea NOT NULL,
    PRIMARY KEY (job, number)
);

-- Renews the lease and makes the changes, or returns NULL to a master that no longer leads. Else it
-- returns how many of that master's changes were there before. If those are more than it knows of,
-- it is repeating a call whose answer was lost. If they are fewer, the database has lost some.
CREATE FUNCTION minimr_write(its_name text, its_epoch bigint, lease_ms bigint, known bigint,
                             kinds bigint[], numbers bigint[], bodies bytea[])
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    made bigint;
    change record;
BEGIN
    UPDATE minimr_master SET expires = clock_timestamp() + lease_ms * interval '1 ms'
        WHERE holder = its_name AND epoch = its_epoch RETURNING changes INTO made;
    IF made IS DISTINCT FROM known OR cardinality(kinds) = 0 THEN
        RETURN made;
    END IF;
    FOR change IN SELECT * FROM unnest(kinds, numbers, bodies) AS given(kind, number, body) LOOP
        CASE change.kind  -- as in store.h
        WHEN 0 THEN
            DELETE FROM minimr_entries WHERE job = change.number;
            INSERT INTO minimr_jobs VALUES (change.number, change.body)
                ON CONFLICT (id) DO UPDATE SET record = excluded.record;
        WHEN 1 THEN
            INSERT INTO minimr_entries (job, entry) VALUES (change.number, change.body);
        WHEN 2 THEN
            DELETE FROM minimr_jobs WHERE id = change.number;
        WHEN 3 THEN
            UPDATE minimr_master SET workers = change.number;
        END CASE;
    END LOOP;
    UPDATE minimr_master SET changes = known + cardinality(kinds), last_id = greatest(last_id,
        (SELECT max(number) FROM unnest(kinds, numbers) AS given(kind, number) WHERE kind <> 3));
    RETURN made;
END
$$;
