"""The tables of `responses.sqlite`. A database of any earlier version is brought up to date when it is opened."""

MIGRATIONS = (
    (
        "CREATE TABLE study (id TEXT NOT NULL)",
        "CREATE TABLE consents (sha256 TEXT PRIMARY KEY, text TEXT NOT NULL)",
        """CREATE TABLE participants (
            number INTEGER PRIMARY KEY,
            subject TEXT NOT NULL UNIQUE,
            external_id TEXT NOT NULL UNIQUE COLLATE NOCASE,
            token_sha256 TEXT NOT NULL UNIQUE,
            link TEXT NOT NULL,
            dry_run INTEGER NOT NULL,
            consent_sha256 TEXT NOT NULL REFERENCES consents,
            list_number INTEGER NOT NULL,
            image_ids TEXT NOT NULL,
            answered INTEGER NOT NULL DEFAULT 0,
            started_at REAL NOT NULL,
            seen_at REAL NOT NULL,
            finished_at REAL
        )""",
        """CREATE TABLE answers (
            participant INTEGER NOT NULL REFERENCES participants,
            position INTEGER NOT NULL,
            image_id TEXT NOT NULL,
            answer TEXT NOT NULL,
            measures TEXT NOT NULL,
            received_at REAL NOT NULL,
            PRIMARY KEY (participant, position)
        )""",
    ),
    (
        # The form as the browser got it, with its pictures.
        "ALTER TABLE consents ADD COLUMN html TEXT",
        # Whether a finisher's answers are fit to use; NULL until that is judged.
        "ALTER TABLE participants ADD COLUMN usable INTEGER",
        # A released participant consents again in their new browser, perhaps to another text.
        """CREATE TABLE later_consents (
            participant INTEGER NOT NULL REFERENCES participants,
            consent_sha256 TEXT NOT NULL REFERENCES consents,
            given_at REAL NOT NULL
        )""",
        """CREATE TABLE showings (
            participant INTEGER NOT NULL REFERENCES participants,
            position INTEGER NOT NULL,
            key TEXT NOT NULL,
            PRIMARY KEY (participant, position, key)
        )""",
        # Whoever is half-way may have seen the picture that is due.
        "INSERT INTO showings SELECT number, answered, 'uncounted' FROM participants WHERE finished_at IS NULL",
        # Who has seen the pictures in a naming study.
        "CREATE TABLE namers (external_id TEXT PRIMARY KEY)",
    ),
)
"""The statements that lead to each version from the one before."""
