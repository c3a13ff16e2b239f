-- A dump of a team's database at migration 0003. It is frozen: a later schema gets a specimen of its own.
SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.credentials (
    hash text NOT NULL,
    member_id integer NOT NULL,
    kind text NOT NULL,
    name text NOT NULL,
    is_read_only boolean NOT NULL,
    created_at bigint NOT NULL,
    expires_at bigint,
    used_at bigint
);
CREATE TABLE public.events (
    id bigint NOT NULL,
    at bigint NOT NULL,
    member_id integer,
    action text NOT NULL,
    subject text NOT NULL
);
CREATE SEQUENCE public.events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.events_id_seq OWNED BY public.events.id;
CREATE TABLE public.extracts (
    session_id bigint NOT NULL,
    extractor text NOT NULL,
    version text NOT NULL,
    data bytea NOT NULL
);
CREATE TABLE public.filter_keys (
    key bigint NOT NULL,
    session_id bigint NOT NULL
);
CREATE TABLE public.members (
    id integer NOT NULL,
    email text NOT NULL,
    role text NOT NULL,
    added_at bigint NOT NULL,
    removed_at bigint
);
CREATE SEQUENCE public.members_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.members_id_seq OWNED BY public.members.id;
CREATE TABLE public.passage_words (
    passage_id bigint NOT NULL,
    vector tsvector NOT NULL,
    words text NOT NULL
);
CREATE TABLE public.passages (
    id bigint NOT NULL,
    session_id bigint NOT NULL,
    ordinal integer NOT NULL,
    data bytea NOT NULL
);
CREATE SEQUENCE public.passages_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.passages_id_seq OWNED BY public.passages.id;
CREATE TABLE public.rate_limits (
    name text NOT NULL,
    count integer NOT NULL,
    ends_at bigint NOT NULL
);
CREATE TABLE public.receipts (
    session_id bigint NOT NULL,
    digest text NOT NULL
);
CREATE TABLE public.repositories (
    id bigint NOT NULL,
    session_id bigint NOT NULL,
    remote text NOT NULL COLLATE pg_catalog."C",
    root_commit text NOT NULL COLLATE pg_catalog."C"
);
CREATE SEQUENCE public.repositories_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.repositories_id_seq OWNED BY public.repositories.id;
CREATE TABLE public.review_diffs (
    review_id text NOT NULL,
    file integer NOT NULL,
    rows integer NOT NULL,
    data bytea NOT NULL
);
CREATE TABLE public.review_sessions (
    review_id text NOT NULL,
    session_id bigint NOT NULL
);
CREATE TABLE public.review_steps (
    review_id text NOT NULL,
    prompt integer NOT NULL,
    step integer NOT NULL,
    data bytea NOT NULL
);
CREATE TABLE public.reviews (
    id text NOT NULL,
    member_id integer NOT NULL,
    project text NOT NULL,
    branch text NOT NULL,
    pushed bigint NOT NULL,
    commits integer NOT NULL,
    prompts integer NOT NULL,
    version integer NOT NULL,
    digest text NOT NULL,
    overview bytea NOT NULL
);
CREATE TABLE public.sessions (
    id bigint NOT NULL,
    member_id integer NOT NULL,
    agent text NOT NULL COLLATE pg_catalog."C",
    run_id text NOT NULL COLLATE pg_catalog."C",
    version text NOT NULL,
    derived_by text NOT NULL,
    project text NOT NULL COLLATE pg_catalog."C",
    branch text NOT NULL COLLATE pg_catalog."C",
    started bigint NOT NULL,
    active bigint NOT NULL,
    overview bytea NOT NULL,
    facts bytea NOT NULL
);
CREATE SEQUENCE public.sessions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.sessions_id_seq OWNED BY public.sessions.id;
CREATE TABLE public.settings (
    name text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.store_state (
    revision bigint NOT NULL,
    sessions bigint NOT NULL
);
CREATE TABLE public.turns (
    session_id bigint NOT NULL,
    ordinal integer NOT NULL,
    data bytea NOT NULL
);
ALTER TABLE ONLY public.events ALTER COLUMN id SET DEFAULT nextval('public.events_id_seq'::regclass);
ALTER TABLE ONLY public.members ALTER COLUMN id SET DEFAULT nextval('public.members_id_seq'::regclass);
ALTER TABLE ONLY public.passages ALTER COLUMN id SET DEFAULT nextval('public.passages_id_seq'::regclass);
ALTER TABLE ONLY public.repositories ALTER COLUMN id SET DEFAULT nextval('public.repositories_id_seq'::regclass);
ALTER TABLE ONLY public.sessions ALTER COLUMN id SET DEFAULT nextval('public.sessions_id_seq'::regclass);
INSERT INTO public.alembic_version VALUES ('0003');
INSERT INTO public.credentials VALUES ('52a61d6bb58b861e2dcb4256fbb8c93e3de0f9b8a7b762e612a61fc9b43d9e2e', 1, 'link', '', false, 1798231104, 1798490304, NULL);
INSERT INTO public.credentials VALUES ('4d9bdf0cc5bb88217dd4257d18d6e1aa18bf3cd44cd7ba0034c1f50b5fed33f1', 1, 'token', 'laptop', false, 1798231104, NULL, 1798231105);
INSERT INTO public.events VALUES (1, 1798231104, NULL, 'added', 'author@team.example as member');
INSERT INTO public.events VALUES (2, 1798231104, NULL, 'made a token for', 'author@team.example');
INSERT INTO public.events VALUES (3, 1798231104, NULL, 'made a sign-in link for', 'author@team.example');
INSERT INTO public.events VALUES (4, 1798231104, NULL, 'added', 'reviewer@team.example as member');
INSERT INTO public.events VALUES (5, 1798231104, NULL, 'made a token for', 'reviewer@team.example');
INSERT INTO public.events VALUES (6, 1798231104, NULL, 'made a sign-in link for', 'reviewer@team.example');
INSERT INTO public.events VALUES (7, 1798231104, NULL, 'removed', 'reviewer@team.example');
INSERT INTO public.events VALUES (8, 1798231105, 1, 'pushed', 'session 996ad860-2a9a-504f-8861-aeafd0b2ae29');
INSERT INTO public.events VALUES (9, 1798231105, 1, 'pushed', 'review-bae785cfad30eb21');
INSERT INTO public.filter_keys VALUES (2745606486798683105, 1);
INSERT INTO public.filter_keys VALUES (-5710618746437770331, 1);
INSERT INTO public.filter_keys VALUES (4751017307747903590, 1);
INSERT INTO public.filter_keys VALUES (-5710618745284089103, 1);
INSERT INTO public.filter_keys VALUES (-1140009671420048145, 1);
INSERT INTO public.filter_keys VALUES (4751017306628268338, 1);
INSERT INTO public.filter_keys VALUES (-1140009672548563525, 1);
INSERT INTO public.members VALUES (1, 'author@team.example', 'member', 1798231104, NULL);
INSERT INTO public.members VALUES (2, 'reviewer@team.example', 'member', 1798231104, 1798231104);
INSERT INTO public.passage_words VALUES (1, '''a'':3A ''add'':2A ''basket'':12A ''each'':11A ''for'':10A ''in'':16C ''is'':15C ''module'':4A ''out'':7A ''py'':19 ''shop'':17 ''tax'':9A,14C,18 ''that'':5A ''the'':8A,13C ''works'':6A', '  | add a module that works out the tax for each basket | the tax is in | shop tax py ');
INSERT INTO public.passages VALUES (1, 1, 1, '\x28b52ffd207b7d03004287191d60a973808932359b1697d511110e766f8181f3479009d6d8a445102c1ecd335b2640c916c836c885e521c84361c9be9a3324a4d24d24f862d2880a5f47a2c7f159bebe0e8a6af03ba8f30411ae74edde7a29e8084d70e1d5b77609ca810aab1d87f0f5334c0100ddd98402');
INSERT INTO public.rate_limits VALUES ('pushes and removals by 1', 2, 1798231165);
INSERT INTO public.receipts VALUES (1, 'c2c2c4a8717e830f24453771983859b7');
INSERT INTO public.repositories VALUES (1, 1, '', 'a6a25c3f7f5a2fef3d809bfdf4c3b0b551e7d22a');
INSERT INTO public.review_diffs VALUES ('review-bae785cfad30eb21', 0, 3, '\x28b52ffd20d935030092c5131a80a96d0ca1fcc4ca5aa30cf24888d60c081e223aac9c64515c102909ce0918b4537ac51e48c10686eac95a6566d7c0f4ea151fa6bf0792acefa4179af039cd15a12c026059b7831a9cfea23703a10800e00b280ed42c30428a47400102604eb7a6f6');
INSERT INTO public.review_sessions VALUES ('review-bae785cfad30eb21', 1);
INSERT INTO public.review_steps VALUES ('review-bae785cfad30eb21', 0, 0, '\x28b52ffd603700750500228b232060499c03003d02cadeeea2787eacfcb015840a340c8c995e0e551f4b1804e12511894844e291d2408152136e843b3484244894f45b2ec94c8d69cf0e6baedfa2d900d701c0b33a1756beef87fb7ae37b27814185f6ae572a0f4d46224501a9d4f78f95c58cc14130d72f388167f5f74c2f773d377b05df37ad35376c79c2600f9b29ecb8e115eddb1dda734f040b006013501f204c099d216103b09ca7a2daa3705e5543da3c956d5902');
INSERT INTO public.reviews VALUES ('review-bae785cfad30eb21', 1, 'repository a6a25c3', 'work', 1798231105886933, 1, 1, 1, '46b0e7470dc0fb1007345f9002c54e62d52a1e60cdd990a31884ecefdb880ba7', '\x28b52ffd60ff02fd0c0076d94b223067ac0e85ceacd04cc0df4c1e2162c9e7e64d4325b62a08008b9c1d8a1e14140a064300410042008a6d1623c0e1fb6102e7aa6f67872c0ef3165a76164618a54916a4a0bcc2bae80a07238f691464f7f051dde80703f0b52545d1e7ed92451304c2944b1d9e1173ad1f04f0fc4c8e129a105b07f848a366eaedcde37d8e8bd0f21ac7c230069438c5d8669fe11626eed234879f54d6ca559a727abb0092c0c3c1c6053c6720ce589e7bfbf67d5156258b2658ef74454ab155702fee809f76ca68d1ae286a55077ca4cf81e3b5534f466c332c0c8b579e7262b525e3a65682c5b9ac318e9a715cea05fca63404170bc3c2b070f008b7b55db7aa6f4f92c5b9e330728cf5eaed7a88137dbb4145506c7f2b9e2434a534e5464f5c8ede0e053e6ac4e466a9aec3a267995914628aed282020822330923b11903c880b9cabdd2ad5910d20c48865b18a1b158301a369d09a07d8f301c78fa02712063aa00331e076a9a11718b2f58097b52bf46cd8f39586001b0311c7ba425e177c1c12bd087f5978b79d16ab0b8fb04432d036ba9182f09bb3f619fed60c55021705');
INSERT INTO public.sessions VALUES (1, 1, 'claude_code', '996ad860-2a9a-504f-8861-aeafd0b2ae29', 'e0f6ae3b24edd832e2746d6e82b205d5', '0beec76dc024', 'shop', 'main', 1772442066000000, 1772442136000000, '\x28b52ffd602b0375110006a362235069ab03409f324a92356d08197a214208c4c5cd16b54a113c684d262c9e3933b352015b00570058006f76c86520cd5a46226490856d849b467a42443a2254407a9b46d84d061d6411c60a5cb73e3a33b814b3b96e3d9d579c501e5db1f02e0c65ccf2264a6260206102542059c52e892606d826148aa7b3a6de8c67487fb049c9f20c01739feeda3aac22cb7974c6ddcd71e072e0ea0995b4b0c7473f4868523429d460d104a14962d1e5e9bd8a71c76d79b4b840129034bf076582902e1d33e81cfd818d0468787a6c4c355e3bfa6beb3cbd596f2343756b1c050ec23ed204e820d225bfe6d84ac79b8d6298c68e94c6db6649b64a63cc96a392ec1a738674c9a65baf29c9cd3d1c8f78c64ebbde8c6e1bb65af4e3c0f81ce9411fb3c63c454a7abf09977a71bac7d9053e38cb4d1061d3018f351947e587991d2d1aafbdb80a478b87a6af93312ea3e752b21d3d36b68afcb63962e996498f103a46c9268050540f72aac88f6aa99cd612f1d8015b5555b527a3c5ee7df3e8a18c5d5be648e19e8b17f86871bb5441a8f134c50852664626cc14a4a49003502271e8ea06119035528e460a525052294d07539a3675610fa9252d5dd7830a14899fe4f635d21ab233624b7586734b943cbd1f73573469c6323d720fe044758d490e6535404248833f2a611ae8f8355b80439222a8bcfd742bbf3c3f0d2699c3b8a0cb4579c4ac28a04ff003f70eafc851d908a010fbf45154e6d1bf02c74f01d194b89e6d85f4430849d95758c6530d', '\x28b52ffd60480025060092cd29204049ac03f8439f89980779bf866a0b2cd139c70020e8aef49b8f7546519403014db3f6d44dd97a9ed9538486879c0ab1cac5fe315cd7c995fe1c342f586989b42c11a88402125a2a296e072572c6604feb220fad93f67345261460e1fbf99c6188ef3065c26384ef9316791e06844bdc37acaffe9ca96675248770332256512044200d2066ac505a85e3c5d8f7eefdbc9d6c46bb8561fbbec636f0cfa37c9436fdbe15857a260900401845d53a49ed73c69e1290a0a157ea10509b23a0946133');
INSERT INTO public.settings VALUES ('url', 'http://127.0.0.1:41555');
INSERT INTO public.store_state VALUES (1, 1);
INSERT INTO public.turns VALUES (1, 1, '\x28b52ffd60fa03cd100036226622304df4213e62cb1fa4e851c0cadaf12ae57e29f8ad655944d1772bbca619434101965b005d005d000d436c1cd17f7a3d7a61d1a26bb1a025208dbdc61648439c36b04be5344ed574ab72f82beabcfa7c156e4c5742bd3baf2894e78d94ab390f3af63be8f76ab1272aa36c7bf54bd19da48e3dedd3e8159b4a13df14b1ed94bf2918022e314a2901db1003002a9d02b681c1506f3901d556638ac1e8d8b53eb3574f48030e7f02e93a98a0a2633bef92bdcf374ea1a7f6ea05c43d2643f7fed30b82b28dfd59b24faf6edc8e8df3fbe367d28e2d271ad1abe93f9342e410e401b9214bd8536b2f667466879a8e0dd179a3858bc8807d147e121e1c631a3110441ddccbe1d10eff8642c88c2c05f0b97774fe89a2db2489921bea70b023ac87c3e3c59e744eefe562e386cd4eaf0e702ea0a9c5d0cf52741b65a01af3530e0f8747cf57619df33d8720ccdd73e6f04136dd84ec55a70edf8cce290f49aa948dac7261d36b016b24844c71e4b1442ed51d54e2f2164a954e595ce2d8d2c0853de72053605358522584539131611e70f4f9f66acdd2c67d26312050c241cedd0114800e017c9c3e0de21e4014e954a826ac4f44385c014731916035872e402d907457533160b37c6add89bb497890b05564c6801c51d188b4d9b8d670833cc501b6f01fbf6dfa129e18e49ed503b56842c4c20d461bed8c98bf031cddc57f407fd760249caa113c440338644058ef11672d164e192618');
SELECT pg_catalog.setval('public.events_id_seq', 9, true);
SELECT pg_catalog.setval('public.members_id_seq', 2, true);
SELECT pg_catalog.setval('public.passages_id_seq', 1, true);
SELECT pg_catalog.setval('public.repositories_id_seq', 1, true);
SELECT pg_catalog.setval('public.sessions_id_seq', 1, true);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.credentials
    ADD CONSTRAINT credentials_pk PRIMARY KEY (hash);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.extracts
    ADD CONSTRAINT extracts_pk PRIMARY KEY (session_id, extractor);
ALTER TABLE ONLY public.filter_keys
    ADD CONSTRAINT filter_keys_pk PRIMARY KEY (key, session_id);
ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_email_uq UNIQUE (email);
ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.passage_words
    ADD CONSTRAINT passage_words_pkey PRIMARY KEY (passage_id);
ALTER TABLE ONLY public.passages
    ADD CONSTRAINT passages_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.rate_limits
    ADD CONSTRAINT rate_limits_pk PRIMARY KEY (name);
ALTER TABLE ONLY public.receipts
    ADD CONSTRAINT receipts_pk PRIMARY KEY (session_id, digest);
ALTER TABLE ONLY public.repositories
    ADD CONSTRAINT repositories_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.review_diffs
    ADD CONSTRAINT review_diffs_pk PRIMARY KEY (review_id, file);
ALTER TABLE ONLY public.review_sessions
    ADD CONSTRAINT review_sessions_pk PRIMARY KEY (review_id, session_id);
ALTER TABLE ONLY public.review_steps
    ADD CONSTRAINT review_steps_pk PRIMARY KEY (review_id, prompt, step);
ALTER TABLE ONLY public.reviews
    ADD CONSTRAINT reviews_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.settings
    ADD CONSTRAINT settings_pk PRIMARY KEY (name);
ALTER TABLE ONLY public.turns
    ADD CONSTRAINT turns_pk PRIMARY KEY (session_id, ordinal);
CREATE INDEX credentials_member_id_ix ON public.credentials USING btree (member_id);
CREATE INDEX filter_keys_session_id_ix ON public.filter_keys USING btree (session_id);
CREATE INDEX passage_words_vector_ix ON public.passage_words USING gin (vector) WITH (gin_pending_list_limit='512');
CREATE INDEX passages_session_id_ix ON public.passages USING btree (session_id);
CREATE INDEX rate_limits_ends_at_ix ON public.rate_limits USING btree (ends_at);
CREATE INDEX repositories_remote_ix ON public.repositories USING btree (remote);
CREATE INDEX repositories_root_commit_ix ON public.repositories USING btree (root_commit);
CREATE INDEX repositories_session_id_ix ON public.repositories USING btree (session_id);
CREATE INDEX review_sessions_session_id_ix ON public.review_sessions USING btree (session_id);
CREATE INDEX reviews_project_pushed_ix ON public.reviews USING btree (project, pushed);
CREATE INDEX reviews_pushed_ix ON public.reviews USING btree (pushed);
CREATE INDEX sessions_active_id_ix ON public.sessions USING btree (active, id);
CREATE INDEX sessions_agent_active_id_ix ON public.sessions USING btree (agent, active, id);
CREATE INDEX sessions_branch_active_id_ix ON public.sessions USING btree (branch, active, id);
CREATE INDEX sessions_member_id_active_id_ix ON public.sessions USING btree (member_id, active, id);
CREATE INDEX sessions_project_active_id_ix ON public.sessions USING btree (project, active, id);
CREATE UNIQUE INDEX sessions_run_id_member_id_agent_ix ON public.sessions USING btree (run_id, member_id, agent);
ALTER TABLE ONLY public.credentials
    ADD CONSTRAINT credentials_member_id_fk FOREIGN KEY (member_id) REFERENCES public.members(id);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_member_id_fk FOREIGN KEY (member_id) REFERENCES public.members(id);
ALTER TABLE ONLY public.extracts
    ADD CONSTRAINT extracts_session_id_fk FOREIGN KEY (session_id) REFERENCES public.sessions(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.filter_keys
    ADD CONSTRAINT filter_keys_session_id_fk FOREIGN KEY (session_id) REFERENCES public.sessions(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.passage_words
    ADD CONSTRAINT passage_words_passage_id_fkey FOREIGN KEY (passage_id) REFERENCES public.passages(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.passages
    ADD CONSTRAINT passages_session_id_fk FOREIGN KEY (session_id) REFERENCES public.sessions(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.receipts
    ADD CONSTRAINT receipts_session_id_fk FOREIGN KEY (session_id) REFERENCES public.sessions(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.repositories
    ADD CONSTRAINT repositories_session_id_fk FOREIGN KEY (session_id) REFERENCES public.sessions(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.review_diffs
    ADD CONSTRAINT review_diffs_review_id_fk FOREIGN KEY (review_id) REFERENCES public.reviews(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.review_sessions
    ADD CONSTRAINT review_sessions_review_id_fk FOREIGN KEY (review_id) REFERENCES public.reviews(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.review_sessions
    ADD CONSTRAINT review_sessions_session_id_fk FOREIGN KEY (session_id) REFERENCES public.sessions(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.review_steps
    ADD CONSTRAINT review_steps_review_id_fk FOREIGN KEY (review_id) REFERENCES public.reviews(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.reviews
    ADD CONSTRAINT reviews_member_id_fk FOREIGN KEY (member_id) REFERENCES public.members(id);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_member_id_fk FOREIGN KEY (member_id) REFERENCES public.members(id);
ALTER TABLE ONLY public.turns
    ADD CONSTRAINT turns_session_id_fk FOREIGN KEY (session_id) REFERENCES public.sessions(id) ON DELETE CASCADE;
