-- Versions before 0.2.0 could pass a wrong kernel. A replay verifies nothing, so its runs are as good as they were.
ALTER TABLE runs ADD COLUMN weakly_verified INTEGER NOT NULL DEFAULT 0;
UPDATE runs SET weakly_verified = 1
WHERE context_id IN (SELECT c.id FROM contexts c JOIN devices d ON d.id = c.device_id WHERE d.kind <> 'replay');
