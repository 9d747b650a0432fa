SELECT pg_catalog.set_config('search_path', '', false);
CREATE EXTENSION IF NOT EXISTS vector WITH SCHEMA public;
CREATE TABLE public.patchproof_vectors (
    model text NOT NULL,
    blob bytea NOT NULL,
    start_lines bigint[] NOT NULL,
    end_lines bigint[] NOT NULL,
    embeddings public.vector[] NOT NULL,
    used date DEFAULT CURRENT_DATE NOT NULL
);
CREATE TABLE public.patchproof_versions (
    name text NOT NULL,
    version bigint NOT NULL
);
INSERT INTO public.patchproof_vectors VALUES ('a9888a596d1f70651a0c17e03862761871c757103c8c870345b1a6f43dc0d532', '\x6cca9d3b1dc037176a1c95710001a46606b887c5', '{1,5}', '{2,6}', '{"[0,0,0]","[0,0,0]"}', '2027-01-01');
INSERT INTO public.patchproof_vectors VALUES ('a9888a596d1f70651a0c17e03862761871c757103c8c870345b1a6f43dc0d532', '\xe9e03e3eedcf1b3cc9d069fcfdd964d6710b6d73', '{1}', '{2}', '{"[0,0,127]"}', '2027-01-01');
INSERT INTO public.patchproof_vectors VALUES ('a9888a596d1f70651a0c17e03862761871c757103c8c870345b1a6f43dc0d532', '\xd0367b829e7494d4f356a63fb5c97f8c826394e8', '{1,4}', '{2,6}', '{"[0,0,0]","[127,0,0]"}', '2027-01-01');
INSERT INTO public.patchproof_vectors VALUES ('a9888a596d1f70651a0c17e03862761871c757103c8c870345b1a6f43dc0d532', '\xc1e530513e4c84bd4d0614a6e82f531a9bc66850', '{1}', '{2}', '{"[0,127,0]"}', '2027-01-01');
INSERT INTO public.patchproof_versions VALUES ('vectors', 1);
ALTER TABLE ONLY public.patchproof_vectors
    ADD CONSTRAINT patchproof_vectors_pkey PRIMARY KEY (model, blob);
ALTER TABLE ONLY public.patchproof_versions
    ADD CONSTRAINT patchproof_versions_pkey PRIMARY KEY (name);
CREATE INDEX patchproof_vectors_by_use ON public.patchproof_vectors USING btree (used);
