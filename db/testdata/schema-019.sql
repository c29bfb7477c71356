SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE EXTENSION IF NOT EXISTS pg_trgm WITH SCHEMA public;
COMMENT ON EXTENSION pg_trgm IS 'text similarity measurement and index searching based on trigrams';
CREATE FUNCTION public.end_sign_ins() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    DELETE FROM sign_ins WHERE user_id = NEW.id;
    DELETE FROM sign_in_links WHERE user_id = NEW.id;
    RETURN NULL;
END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.tasks (
    id bigint NOT NULL,
    space_id bigint NOT NULL,
    key text NOT NULL,
    workflow_id bigint NOT NULL,
    stage_id bigint NOT NULL,
    type text,
    priority integer,
    labels text[] NOT NULL,
    properties jsonb NOT NULL,
    parent_id bigint,
    assignee text,
    external_id text,
    hold jsonb,
    resolution text,
    resolved_at timestamp with time zone,
    resolved_by text,
    resolved_in_stay integer,
    archived_at timestamp with time zone,
    created_by text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    stay integer DEFAULT 0 NOT NULL,
    stage_entered_at timestamp with time zone NOT NULL,
    owed_rule_ids bigint[] DEFAULT '{}'::bigint[] NOT NULL,
    owed_by_entry boolean DEFAULT false NOT NULL,
    sentinel_errors integer DEFAULT 0 NOT NULL,
    review_at timestamp with time zone,
    wip_wait_id bigint,
    unattended_dispatches integer DEFAULT 0 NOT NULL,
    origin_task_id bigint,
    CONSTRAINT tasks_resolution_check CHECK ((resolution = ANY (ARRAY['completed'::text, 'cancelled'::text, 'duplicate'::text])))
);
CREATE FUNCTION public.in_scope(t public.tasks, scope jsonb) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN ((COALESCE((scope ->> 'task_type'::text), ''::text) = ANY (ARRAY[''::text, COALESCE((t).type, ''::text)])) AND (COALESCE((scope ->> 'label'::text), ''::text) = ANY (((t).labels || ''::text))) AND ((t).properties @> COALESCE(NULLIF((scope -> 'properties'::text), 'null'::jsonb), '{}'::jsonb)) AND (COALESCE((scope ->> 'parent_state'::text), ''::text) = ANY (ARRAY[''::text, 'any'::text, COALESCE((SELECT CASE WHEN (p.resolution IS NULL) THEN 'open'::text ELSE 'resolved'::text END AS "case" FROM public.tasks p WHERE (p.id = (in_scope.t).parent_id)), 'none'::text)])));
CREATE FUNCTION public.note_setup_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    changed record := coalesce(NEW, OLD);
    changed_space_id bigint;
BEGIN
    IF TG_TABLE_NAME = 'repositories' THEN
        SELECT space_id INTO changed_space_id FROM workflows WHERE id = changed.workflow_id;
    ELSE
        changed_space_id := changed.space_id;
    END IF;
    UPDATE spaces SET setup_revision = DEFAULT WHERE id = changed_space_id;
    -- For the transaction itself, which read the revision as it began. No setting silences INFO.
    RAISE INFO 'the setup has changed' USING ERRCODE = 'CD001';
    RETURN NULL;
END
$$;
CREATE FUNCTION public.searchable(text) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN regexp_replace($1, '[\u0800-\U0010FFFF]'::text, ' \& '::text, 'g'::text);
CREATE FUNCTION public.shelf_key(space_id bigint, shelf bigint) RETURNS bigint[]
    LANGUAGE sql IMMUTABLE
    RETURN ARRAY[((space_id << 32) + shelf)];
CREATE FUNCTION public.shelf_of(task_id bigint) RETURNS bigint
    LANGUAGE sql IMMUTABLE
    RETURN (task_id / 32768);
CREATE TABLE public.agent_skill_versions (
    id bigint NOT NULL,
    space_id bigint NOT NULL,
    agent_skill_id bigint NOT NULL,
    number integer NOT NULL,
    state text NOT NULL,
    content text NOT NULL,
    description text,
    forked_from_id bigint,
    created_at timestamp with time zone NOT NULL,
    published_at timestamp with time zone,
    CONSTRAINT agent_skill_versions_state_check CHECK ((state = ANY (ARRAY['draft'::text, 'ready'::text, 'archived'::text])))
);
ALTER TABLE public.agent_skill_versions ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.agent_skill_versions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.agent_skills (
    id bigint NOT NULL,
    space_id bigint NOT NULL,
    key text NOT NULL,
    name text NOT NULL,
    description text,
    deprecated boolean NOT NULL,
    created_at timestamp with time zone NOT NULL
);
ALTER TABLE public.agent_skills ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.agent_skills_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.api_tokens (
    id bigint NOT NULL,
    name text NOT NULL,
    token_hash bytea NOT NULL,
    user_id bigint,
    pool_id bigint,
    created_at timestamp with time zone NOT NULL,
    CONSTRAINT api_tokens_have_one_owner CHECK ((num_nonnulls(user_id, pool_id) = 1))
);
ALTER TABLE public.api_tokens ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.api_tokens_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.attachment_contents (
    attachment_id bigint NOT NULL,
    content bytea NOT NULL
);
ALTER TABLE ONLY public.attachment_contents ALTER COLUMN content SET STORAGE EXTERNAL;
CREATE TABLE public.attachments (
    id bigint NOT NULL,
    task_id bigint NOT NULL,
    name text NOT NULL,
    version integer NOT NULL,
    content_type text NOT NULL,
    size bigint NOT NULL,
    sha256 text NOT NULL,
    actor text NOT NULL,
    created_at timestamp with time zone NOT NULL
);
ALTER TABLE public.attachments ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.attachments_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.check_results (
    task_id bigint NOT NULL,
    space_id bigint NOT NULL,
    code text NOT NULL,
    state text NOT NULL,
    summary text,
    actor text NOT NULL,
    updated_at timestamp with time zone NOT NULL,
    commit_id text,
    CONSTRAINT check_results_state_check CHECK ((state = ANY (ARRAY['pending'::text, 'passed'::text, 'failed'::text])))
);
CREATE TABLE public.checkout_packs (
    checkout_id bigint NOT NULL,
    head text NOT NULL,
    pack bytea NOT NULL,
    kept_at timestamp with time zone NOT NULL,
    rescue_after timestamp with time zone NOT NULL
);
ALTER TABLE ONLY public.checkout_packs ALTER COLUMN pack SET STORAGE EXTERNAL;
CREATE TABLE public.checkouts (
    id bigint NOT NULL,
    lease_id bigint NOT NULL,
    attempt integer NOT NULL,
    space_id bigint NOT NULL,
    task_id bigint NOT NULL,
    workflow_id bigint NOT NULL,
    token_hash bytea NOT NULL,
    branch text NOT NULL,
    start_commit text NOT NULL,
    base_commit text NOT NULL,
    opened_at timestamp with time zone NOT NULL,
    closed_at timestamp with time zone,
    final_commit text,
    saved_ref text DEFAULT ''::text NOT NULL,
    saved_commit text DEFAULT ''::text NOT NULL,
    failure text
);
ALTER TABLE public.checkouts ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.checkouts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.checks (
    id bigint NOT NULL,
    space_id bigint NOT NULL,
    code text NOT NULL,
    name text NOT NULL,
    people_only boolean NOT NULL,
    pool_ids bigint[] NOT NULL,
    created_at timestamp with time zone NOT NULL
);
ALTER TABLE public.checks ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.checks_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.comments (
    id bigint NOT NULL,
    task_id bigint NOT NULL,
    body text NOT NULL,
    actor text NOT NULL,
    created_at timestamp with time zone NOT NULL
);
ALTER TABLE public.comments ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.comments_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.credentials (
    id bigint NOT NULL,
    space_id bigint,
    name text NOT NULL,
    description text,
    sealed bytea,
    only_spaces bigint[] NOT NULL,
    allow_external boolean NOT NULL,
    created_at timestamp with time zone NOT NULL,
    updated_at timestamp with time zone NOT NULL,
    revoked_at timestamp with time zone,
    CONSTRAINT credentials_erased_when_revoked CHECK (((sealed IS NULL) = (revoked_at IS NOT NULL)))
);
ALTER TABLE public.credentials ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.credentials_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.daily_usage (
    space_id bigint NOT NULL,
    day timestamp with time zone NOT NULL,
    pool_id bigint NOT NULL,
    llm_token_id bigint NOT NULL,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    cache_read_tokens bigint NOT NULL,
    cache_write_tokens bigint NOT NULL,
    micro_usd bigint NOT NULL,
    unpriced integer DEFAULT 0 NOT NULL
);
CREATE TABLE public.dependencies (
    id bigint NOT NULL,
    task_id bigint NOT NULL,
    blocker_id bigint NOT NULL,
    until text NOT NULL,
    from_stage_id bigint,
    CONSTRAINT dependencies_check CHECK ((task_id <> blocker_id)),
    CONSTRAINT dependencies_until_check CHECK ((until = ANY (ARRAY['resolved'::text, 'completed'::text])))
);
ALTER TABLE public.dependencies ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.dependencies_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.due_admissions (
    id bigint NOT NULL,
    space_id bigint NOT NULL
);
ALTER TABLE public.due_admissions ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.due_admissions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.github_connections (
    workflow_id bigint NOT NULL,
    space_id bigint NOT NULL,
    settings jsonb NOT NULL,
    home text NOT NULL,
    repository_key text DEFAULT ''::text NOT NULL,
    default_branch text DEFAULT ''::text NOT NULL,
    set_by_instance_admin boolean NOT NULL,
    revision bigint NOT NULL,
    state text DEFAULT 'starting'::text NOT NULL,
    problem text,
    failures integer DEFAULT 0 NOT NULL,
    retry_at timestamp with time zone,
    synced_at timestamp with time zone,
    scanned_at timestamp with time zone,
    seen_until timestamp with time zone,
    token bytea,
    token_expires_at timestamp with time zone
);
ALTER TABLE public.github_connections ALTER COLUMN revision ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.github_connections_revision_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.github_links (
    task_id bigint NOT NULL,
    home text NOT NULL,
    repository_key text DEFAULT ''::text NOT NULL,
    due bigint DEFAULT 0 NOT NULL,
    issue_number integer DEFAULT 0 NOT NULL,
    issue_digest text DEFAULT ''::text NOT NULL,
    text_digest text DEFAULT ''::text NOT NULL,
    labels text[] DEFAULT '{}'::text[] NOT NULL,
    issue_state text DEFAULT ''::text NOT NULL,
    pull_number integer DEFAULT 0 NOT NULL,
    pull_state text DEFAULT ''::text NOT NULL,
    pull_title text DEFAULT ''::text NOT NULL,
    notice_on integer DEFAULT 0 NOT NULL,
    notice_id bigint DEFAULT 0 NOT NULL,
    notice_body text DEFAULT ''::text NOT NULL,
    heard jsonb DEFAULT '{}'::jsonb NOT NULL,
    stall text DEFAULT ''::text NOT NULL,
    problem text
);
CREATE TABLE public.github_skips (
    workflow_id bigint NOT NULL,
    issue_number integer NOT NULL,
    reason text NOT NULL
);
CREATE TABLE public.goose_db_version (
    id integer NOT NULL,
    version_id bigint NOT NULL,
    is_applied boolean NOT NULL,
    tstamp timestamp without time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.goose_db_version ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.goose_db_version_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.idempotency_keys (
    owner text NOT NULL,
    key text NOT NULL,
    request_digest bytea NOT NULL,
    sealed_result bytea NOT NULL,
    created_at timestamp with time zone NOT NULL
);
CREATE TABLE public.images (
    id bigint NOT NULL,
    space_id bigint NOT NULL,
    ref text NOT NULL,
    name text NOT NULL,
    description text,
    deprecated boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone NOT NULL
);
ALTER TABLE public.images ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.images_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.inbound_deliveries (
    id bigint NOT NULL,
    source_id bigint NOT NULL,
    delivery_id text,
    headers jsonb NOT NULL,
    event text NOT NULL,
    received_at timestamp with time zone NOT NULL
);
ALTER TABLE public.inbound_deliveries ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.inbound_deliveries_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.inbound_matches (
    id bigint NOT NULL,
    space_id bigint NOT NULL,
    delivery_id bigint NOT NULL,
    rule_id bigint NOT NULL,
    action text NOT NULL,
    state text NOT NULL,
    reason text,
    task_id bigint,
    pool_id bigint,
    lease_id bigint,
    created_at timestamp with time zone NOT NULL,
    CONSTRAINT inbound_matches_queue_for_something CHECK (((state <> 'queued'::text) OR (num_nulls(task_id, pool_id) = 0))),
    CONSTRAINT inbound_matches_state_check CHECK ((state = ANY (ARRAY['queued'::text, 'done'::text, 'failed'::text])))
);
ALTER TABLE public.inbound_matches ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.inbound_matches_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.inbound_rules (
    id bigint NOT NULL,
    space_id bigint NOT NULL,
    source_id bigint NOT NULL,
    name text,
    action text NOT NULL,
    condition text,
    task text,
    pool_id bigint,
    body text,
    template jsonb,
    external_id text,
    enabled boolean NOT NULL,
    created_at timestamp with time zone NOT NULL,
    CONSTRAINT inbound_rules_action_check CHECK ((action = ANY (ARRAY['dispatch_worker'::text, 'comment'::text, 'create_task'::text])))
);
ALTER TABLE public.inbound_rules ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.inbound_rules_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.inbound_sources (
    id bigint NOT NULL,
    space_id bigint NOT NULL,
    key text NOT NULL,
    scheme text NOT NULL,
    secret bytea NOT NULL,
    created_at timestamp with time zone NOT NULL,
    CONSTRAINT inbound_sources_scheme_check CHECK ((scheme = ANY (ARRAY['github'::text, 'standard'::text, 'token'::text])))
);
ALTER TABLE public.inbound_sources ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.inbound_sources_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.instance (
    singleton boolean DEFAULT true NOT NULL,
    install_id text DEFAULT "left"(replace((gen_random_uuid())::text, '-'::text, ''::text), 12) NOT NULL,
    lease_key text DEFAULT ((gen_random_uuid())::text || (gen_random_uuid())::text) NOT NULL,
    up_since timestamp with time zone,
    alive_at timestamp with time zone,
    admin_token bytea,
    CONSTRAINT instance_singleton_check CHECK (singleton)
);
CREATE TABLE public.lease_logs (
    lease_id bigint NOT NULL,
    attempt integer NOT NULL,
    seq integer NOT NULL,
    start_offset bigint NOT NULL,
    end_offset bigint NOT NULL,
    body text NOT NULL,
    final boolean NOT NULL
);
CREATE TABLE public.lease_pulses (
    lease_id bigint NOT NULL,
    beat_at timestamp with time zone NOT NULL,
    forwarded_at timestamp with time zone NOT NULL,
    progress text
)
WITH (fillfactor='50');
CREATE TABLE public.lease_reports (
    lease_id bigint NOT NULL,
    details text NOT NULL
);
CREATE TABLE public.lease_secrets (
    lease_id bigint NOT NULL,
    attempt integer NOT NULL,
    space_id bigint NOT NULL,
    sealed bytea NOT NULL
);
CREATE TABLE public.lease_transcripts (
    lease_id bigint NOT NULL,
    attempt integer NOT NULL,
    seq integer NOT NULL,
    start_offset bigint NOT NULL,
    end_offset bigint NOT NULL,
    entries json NOT NULL
);
CREATE TABLE public.lease_usage (
    lease_id bigint NOT NULL,
    attempt integer NOT NULL,
    space_id bigint NOT NULL,
    task_id bigint,
    llm_token_id bigint,
    turn bigint NOT NULL,
    input_tokens bigint DEFAULT 0 NOT NULL,
    output_tokens bigint DEFAULT 0 NOT NULL,
    cache_read_tokens bigint DEFAULT 0 NOT NULL,
    cache_write_tokens bigint DEFAULT 0 NOT NULL,
    micro_usd bigint DEFAULT 0 NOT NULL,
    unpriced boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone NOT NULL,
    reported_at timestamp with time zone
);
ALTER TABLE public.lease_usage ALTER COLUMN turn ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.lease_usage_turn_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.leases (
    id bigint NOT NULL,
    space_id bigint NOT NULL,
    pool_id bigint NOT NULL,
    worker_version_id bigint NOT NULL,
    runtime text NOT NULL,
    subject_kind text NOT NULL,
    subject_id bigint NOT NULL,
    task_id bigint,
    origin text NOT NULL,
    stay integer NOT NULL,
    priority integer NOT NULL,
    millicpus bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    state text DEFAULT 'pending'::text NOT NULL,
    holds_place boolean DEFAULT false NOT NULL,
    holds_room boolean DEFAULT false NOT NULL,
    waiting_on text,
    waits_noted text[] DEFAULT '{}'::text[] NOT NULL,
    attempt integer DEFAULT 0 NOT NULL,
    token_nonce text DEFAULT ''::text NOT NULL,
    max_lifetime_seconds integer,
    dispatched_at timestamp with time zone,
    expires_at timestamp with time zone,
    worker_started_at timestamp with time zone,
    claimed_at timestamp with time zone,
    cancel_deadline timestamp with time zone,
    cancel_holder text,
    deferred_until timestamp with time zone,
    deferred_seconds bigint DEFAULT 0 NOT NULL,
    stopped_at timestamp with time zone,
    ended_at timestamp with time zone,
    reason text,
    report_digest bytea,
    task_workflow_id bigint,
    CONSTRAINT leases_end_when_final CHECK (((ended_at IS NOT NULL) = (state = ANY (ARRAY['succeeded'::text, 'failed'::text, 'cancelled'::text, 'killed'::text, 'lost'::text])))),
    CONSTRAINT leases_state_check CHECK ((state = ANY (ARRAY['pending'::text, 'dispatched'::text, 'running'::text, 'paused'::text, 'deferred'::text, 'cancelling'::text, 'succeeded'::text, 'failed'::text, 'cancelled'::text, 'killed'::text, 'lost'::text]))),
    CONSTRAINT leases_subject_kind_check CHECK ((subject_kind = ANY (ARRAY['task'::text, 'workflow'::text, 'space'::text]))),
    CONSTRAINT leases_take_room_in_their_place CHECK ((holds_place OR (NOT holds_room))),
    CONSTRAINT leases_work_in_their_room CHECK ((holds_room OR (state <> ALL (ARRAY['dispatched'::text, 'running'::text, 'paused'::text, 'cancelling'::text]))))
);
ALTER TABLE public.leases ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.leases_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.llm_models (
    vendor text NOT NULL,
    model text NOT NULL,
    efforts text[] NOT NULL,
    default_effort text NOT NULL,
    deprecated boolean NOT NULL,
    input_price double precision,
    output_price double precision,
    cache_read_price double precision,
    cache_write_price double precision
);
CREATE TABLE public.llm_providers (
    id bigint NOT NULL,
    space_id bigint,
    vendor text NOT NULL,
    base_url text,
    only_spaces bigint[] NOT NULL,
    allow_external boolean NOT NULL,
    created_at timestamp with time zone NOT NULL
);
ALTER TABLE public.llm_providers ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.llm_providers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.llm_token_holds (
    llm_token_id bigint NOT NULL,
    space_id bigint NOT NULL,
    state text NOT NULL,
    until timestamp with time zone,
    message text,
    lease_id bigint NOT NULL,
    CONSTRAINT llm_token_holds_end_when_rate_limited CHECK (((until IS NOT NULL) = (state = 'rate_limited'::text))),
    CONSTRAINT llm_token_holds_state_check CHECK ((state = ANY (ARRAY['rate_limited'::text, 'out_of_credit'::text, 'rejected'::text])))
);
CREATE TABLE public.llm_token_waits (
    space_id bigint NOT NULL,
    until timestamp with time zone NOT NULL
);
CREATE TABLE public.llm_tokens (
    id bigint NOT NULL,
    provider_id bigint NOT NULL,
    name text,
    sealed bytea,
    limit_micro_usd bigint,
    limit_period text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    released_at timestamp with time zone,
    revoked_at timestamp with time zone,
    CONSTRAINT llm_tokens_erased_when_revoked CHECK (((sealed IS NULL) = (revoked_at IS NOT NULL))),
    CONSTRAINT llm_tokens_limit_micro_usd_check CHECK ((limit_micro_usd >= 0)),
    CONSTRAINT llm_tokens_limit_period_check CHECK ((limit_period = ANY (ARRAY['day'::text, 'month'::text])))
);
ALTER TABLE public.llm_tokens ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.llm_tokens_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.log_retention (
    singleton boolean DEFAULT true NOT NULL,
    ended_at timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    lease_id bigint DEFAULT 0 NOT NULL,
    CONSTRAINT log_retention_singleton_check CHECK (singleton)
);
CREATE TABLE public.members (
    space_id bigint NOT NULL,
    user_id bigint NOT NULL,
    role text NOT NULL,
    CONSTRAINT members_role_check CHECK ((role = ANY (ARRAY['read'::text, 'write'::text, 'admin'::text])))
);
CREATE TABLE public.scheduled_rules (
    id bigint NOT NULL,
    space_id bigint NOT NULL,
    name text,
    pool_id bigint,
    subject_kind text,
    subject_id bigint,
    template jsonb,
    cron text,
    time_zone text,
    every_seconds integer,
    enabled boolean NOT NULL,
    created_at timestamp with time zone NOT NULL,
    spent_until timestamp with time zone NOT NULL,
    last_tick jsonb,
    last_task_id bigint,
    CONSTRAINT scheduled_rules_do_one_thing CHECK ((num_nonnulls(subject_id, template) = 1)),
    CONSTRAINT scheduled_rules_every_seconds_check CHECK ((every_seconds > 0)),
    CONSTRAINT scheduled_rules_have_one_clock CHECK ((num_nonnulls(cron, every_seconds) = 1)),
    CONSTRAINT scheduled_rules_subject_kind_check CHECK ((subject_kind = ANY (ARRAY['task'::text, 'workflow'::text, 'space'::text])))
);
CREATE TABLE public.stage_rules (
    id bigint NOT NULL,
    space_id bigint NOT NULL,
    stage_id bigint NOT NULL,
    kind text NOT NULL,
    scope jsonb NOT NULL,
    "position" integer NOT NULL,
    pool_id bigint,
    target text,
    check_code text,
    mode text,
    predicate text,
    action text,
    to_stage_id bigint,
    hold_reason text,
    resolution text,
    created_at timestamp with time zone NOT NULL,
    CONSTRAINT stage_rules_are_whole CHECK (
CASE kind
    WHEN 'assignment'::text THEN (num_nulls(pool_id, target) = 0)
    WHEN 'check'::text THEN (num_nulls(check_code, mode) = 0)
    WHEN 'sentinel'::text THEN ((num_nulls(predicate, action) = 0) AND ((action = 'hold'::text) OR (to_stage_id IS NOT NULL)))
    WHEN 'resolution'::text THEN (action IS NOT NULL)
    ELSE false
END)
);
CREATE VIEW public.needs_of_work AS
 SELECT r.space_id,
    'failed_run'::text AS kind,
    ''::text AS cause,
    (0)::bigint AS task_id,
        CASE
            WHEN ((r.last_tick ->> 'outcome'::text) = 'failed'::text) THEN (0)::bigint
            ELSE l.id
        END AS lease_id,
    r.id AS rule_id,
    COALESCE(r.name, ('Scheduled rule '::text || r.id)) AS title,
    COALESCE(
        CASE
            WHEN ((r.last_tick ->> 'outcome'::text) = 'failed'::text) THEN (r.last_tick ->> 'reason'::text)
            ELSE NULL::text
        END, l.reason, l.state, ''::text) AS reason,
        CASE
            WHEN ((r.last_tick ->> 'outcome'::text) = 'failed'::text) THEN ((r.last_tick ->> 'ran_at'::text))::timestamp with time zone
            ELSE l.ended_at
        END AS since
   FROM (public.scheduled_rules r
     LEFT JOIN LATERAL ( SELECT x.id,
            x.state,
            x.reason,
            x.ended_at
           FROM public.leases x
          WHERE ((r.subject_kind <> 'task'::text) AND (x.subject_kind = r.subject_kind) AND (x.subject_id = r.subject_id) AND (x.pool_id = r.pool_id))
          ORDER BY x.id DESC
         LIMIT 1) l ON (true))
  WHERE (r.enabled AND (((r.last_tick ->> 'outcome'::text) = 'failed'::text) OR (l.state = ANY (ARRAY['failed'::text, 'killed'::text, 'lost'::text]))))
UNION ALL
 SELECT c.space_id,
    'approval'::text AS kind,
    c.code AS cause,
    t.id AS task_id,
    0 AS lease_id,
    0 AS rule_id,
    c.name AS title,
    COALESCE(r.summary, ''::text) AS reason,
    r.updated_at AS since
   FROM ((public.checks c
     JOIN public.check_results r ON (((r.space_id = c.space_id) AND (r.code = c.code) AND (r.state = 'pending'::text))))
     JOIN public.tasks t ON (((t.id = r.task_id) AND (t.resolution IS NULL) AND (t.archived_at IS NULL))))
  WHERE c.people_only
UNION ALL
 SELECT c.space_id,
    'approval'::text AS kind,
    c.code AS cause,
    t.id AS task_id,
    0 AS lease_id,
    0 AS rule_id,
    c.name AS title,
    ''::text AS reason,
    t.stage_entered_at AS since
   FROM ((public.checks c
     CROSS JOIN LATERAL ( SELECT move.stage_id,
            array_agg(jsonb_build_array(move.scope, gate.scope)) AS scope_pairs
           FROM (public.stage_rules gate
             JOIN public.stage_rules move ON (((move.to_stage_id = gate.stage_id) AND (move.predicate <> 'any_failed'::text))))
          WHERE ((gate.space_id = c.space_id) AND (gate.check_code = c.code) AND (gate.mode = 'require'::text))
          GROUP BY move.stage_id) gated)
     JOIN public.tasks t ON (((t.stage_id = gated.stage_id) AND (t.resolution IS NULL) AND (t.archived_at IS NULL) AND (t.hold IS NULL))))
  WHERE (c.people_only AND (EXISTS ( SELECT
           FROM unnest(gated.scope_pairs) pair(pair)
          WHERE (public.in_scope(t.*, (pair.pair -> 0)) AND public.in_scope(t.*, (pair.pair -> 1))))) AND (NOT (EXISTS ( SELECT
           FROM public.check_results r
          WHERE ((r.task_id = t.id) AND ((r.code = c.code) OR (r.state <> 'passed'::text)))))) AND (NOT (EXISTS ( SELECT
           FROM public.leases l
          WHERE ((l.subject_kind = 'task'::text) AND (l.subject_id = t.id) AND (l.ended_at IS NULL))))))
UNION ALL
 SELECT t.space_id,
    'hold'::text AS kind,
    (t.hold ->> 'cause'::text) AS cause,
    t.id AS task_id,
    0 AS lease_id,
    0 AS rule_id,
    ''::text AS title,
    (t.hold ->> 'reason'::text) AS reason,
    ((t.hold ->> 'at'::text))::timestamp with time zone AS since
   FROM public.tasks t
  WHERE ((t.hold IS NOT NULL) AND (t.resolution IS NULL) AND (t.archived_at IS NULL));
CREATE TABLE public.workflows (
    id bigint NOT NULL,
    space_id bigint NOT NULL,
    key text NOT NULL,
    name text NOT NULL,
    auto_advance_enabled boolean NOT NULL,
    created_at timestamp with time zone NOT NULL
);
CREATE VIEW public.needs AS
 SELECT c.space_id,
    'connection'::text AS kind,
    w.key AS cause,
    (0)::bigint AS task_id,
    (0)::bigint AS lease_id,
    (0)::bigint AS rule_id,
    (c.settings ->> 'repository'::text) AS title,
    COALESCE(c.problem, ''::text) AS reason,
    COALESCE(c.synced_at, w.created_at) AS since
   FROM (public.github_connections c
     JOIN public.workflows w ON ((w.id = c.workflow_id)))
  WHERE ((c.state = 'moved'::text) OR ((c.state = 'failing'::text) AND (c.failures > 5)))
UNION ALL
 SELECT needs_of_work.space_id,
    needs_of_work.kind,
    needs_of_work.cause,
    needs_of_work.task_id,
    needs_of_work.lease_id,
    needs_of_work.rule_id,
    needs_of_work.title,
    needs_of_work.reason,
    needs_of_work.since
   FROM public.needs_of_work;
CREATE TABLE public.outbox (
    kind text NOT NULL,
    subject_id bigint NOT NULL,
    needs_start boolean NOT NULL,
    signal text NOT NULL,
    urgent boolean NOT NULL,
    revision bigint NOT NULL,
    not_before timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    lingers_until timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    queued_at timestamp with time zone DEFAULT now() NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000');
ALTER TABLE public.outbox ALTER COLUMN revision ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.outbox_revision_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.password_guesses (
    email_hash bytea NOT NULL,
    guesses integer NOT NULL,
    forgotten_at timestamp with time zone NOT NULL
);
CREATE TABLE public.passwords (
    user_id bigint NOT NULL,
    hash text NOT NULL
);
CREATE TABLE public.pool_losses (
    task_id bigint NOT NULL,
    pool_id bigint NOT NULL,
    losses integer NOT NULL,
    blocked boolean DEFAULT false NOT NULL
);
CREATE TABLE public.pools (
    id bigint NOT NULL,
    space_id bigint NOT NULL,
    name text NOT NULL,
    worker_kind text NOT NULL,
    worker_version_id bigint NOT NULL,
    runtime text NOT NULL,
    size integer NOT NULL,
    paused boolean DEFAULT false NOT NULL,
    paused_by_stop boolean DEFAULT false NOT NULL,
    debug boolean DEFAULT false NOT NULL,
    max_lifetime_seconds integer,
    lease_scopes text[] NOT NULL,
    requires_check text,
    archived_at timestamp with time zone,
    created_at timestamp with time zone NOT NULL,
    lease_budget_micro_usd bigint,
    wait_for_llm_token boolean DEFAULT false NOT NULL,
    CONSTRAINT pools_lease_budget_micro_usd_check CHECK ((lease_budget_micro_usd >= 0)),
    CONSTRAINT pools_max_lifetime_seconds_check CHECK ((max_lifetime_seconds > 0)),
    CONSTRAINT pools_runtime_check CHECK ((runtime = ANY (ARRAY['container'::text, 'external'::text]))),
    CONSTRAINT pools_size_check CHECK ((size >= 0)),
    CONSTRAINT pools_worker_kind_check CHECK ((worker_kind = ANY (ARRAY['Agent'::text, 'Runner'::text, 'Classifier'::text])))
);
ALTER TABLE public.pools ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.pools_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.questions (
    id bigint NOT NULL,
    space_id bigint NOT NULL,
    task_id bigint NOT NULL,
    lease_id bigint NOT NULL,
    pool_id bigint NOT NULL,
    question text NOT NULL,
    asked_at timestamp with time zone NOT NULL,
    state text DEFAULT 'open'::text NOT NULL,
    answer text,
    closed_by text,
    closed_at timestamp with time zone,
    restart_owed boolean DEFAULT false NOT NULL,
    CONSTRAINT questions_have_answer_when_answered CHECK (((answer IS NOT NULL) = (state = 'answered'::text))),
    CONSTRAINT questions_state_check CHECK ((state = ANY (ARRAY['open'::text, 'answered'::text, 'dismissed'::text])))
);
ALTER TABLE public.questions ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.questions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.repositories (
    workflow_id bigint NOT NULL,
    url text NOT NULL,
    base_branch text NOT NULL,
    branch_prefix text NOT NULL,
    credential text,
    username text NOT NULL,
    known_hosts text,
    merge_check text,
    set_by_instance_admin boolean NOT NULL,
    updated_at timestamp with time zone NOT NULL
);
CREATE TABLE public.rescues (
    task_id bigint NOT NULL,
    ref text NOT NULL,
    head text NOT NULL,
    lease_id bigint NOT NULL,
    created_at timestamp with time zone NOT NULL
);
ALTER TABLE public.scheduled_rules ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.scheduled_rules_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.sign_in_links (
    token_hash bytea NOT NULL,
    user_id bigint NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.sign_ins (
    token_hash bytea NOT NULL,
    user_id bigint NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.spaces (
    id bigint NOT NULL,
    key text NOT NULL,
    name text NOT NULL,
    max_millicpus bigint,
    default_max_lifetime_seconds integer,
    max_unattended_dispatches integer DEFAULT 50 NOT NULL,
    last_task_number bigint DEFAULT 0 NOT NULL,
    archived_at timestamp with time zone,
    created_at timestamp with time zone NOT NULL,
    task_budget_micro_usd bigint,
    daily_budget_micro_usd bigint,
    setup_revision text DEFAULT gen_random_uuid() NOT NULL,
    CONSTRAINT spaces_daily_budget_micro_usd_check CHECK ((daily_budget_micro_usd >= 0)),
    CONSTRAINT spaces_default_max_lifetime_seconds_check CHECK ((default_max_lifetime_seconds > 0)),
    CONSTRAINT spaces_max_millicpus_check CHECK ((max_millicpus >= 0)),
    CONSTRAINT spaces_max_unattended_dispatches_check CHECK ((max_unattended_dispatches > 0)),
    CONSTRAINT spaces_task_budget_micro_usd_check CHECK ((task_budget_micro_usd >= 0))
);
ALTER TABLE public.spaces ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.spaces_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.stage_entries (
    task_id bigint NOT NULL,
    stage_id bigint NOT NULL,
    entries integer NOT NULL
);
ALTER TABLE public.stage_rules ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.stage_rules_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.stages (
    id bigint NOT NULL,
    space_id bigint NOT NULL,
    workflow_id bigint NOT NULL,
    key text NOT NULL,
    name text NOT NULL,
    "position" integer NOT NULL,
    reentry_limit integer DEFAULT 3 NOT NULL,
    abandoned_work_detection boolean DEFAULT true NOT NULL,
    archived_at timestamp with time zone,
    CONSTRAINT stages_reentry_limit_check CHECK ((reentry_limit > 0))
);
ALTER TABLE public.stages ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.stages_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.task_branches (
    task_id bigint NOT NULL,
    url text NOT NULL,
    name text NOT NULL,
    head text NOT NULL,
    base_commit text NOT NULL,
    merged_commit text
);
CREATE TABLE public.task_texts (
    task_id bigint NOT NULL,
    title text NOT NULL,
    description text NOT NULL,
    space_id bigint NOT NULL
);
ALTER TABLE public.tasks ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.tasks_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.timeline_entries (
    id bigint NOT NULL,
    space_id bigint NOT NULL,
    task_id bigint NOT NULL,
    kind text NOT NULL,
    actor text NOT NULL,
    at timestamp with time zone NOT NULL,
    data jsonb NOT NULL
);
ALTER TABLE public.timeline_entries ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.timeline_entries_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.users (
    id bigint NOT NULL,
    email text NOT NULL,
    name text NOT NULL,
    instance_admin boolean NOT NULL,
    deactivated_at timestamp with time zone,
    created_at timestamp with time zone NOT NULL
);
ALTER TABLE public.users ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.users_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.webhook_deliveries (
    id bigint NOT NULL,
    webhook_id bigint NOT NULL,
    message_id text DEFAULT ('msg_'::text || replace((gen_random_uuid())::text, '-'::text, ''::text)) NOT NULL,
    event text NOT NULL,
    task_key text,
    body text NOT NULL,
    state text DEFAULT 'pending'::text NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    failures integer DEFAULT 0 NOT NULL,
    last_status integer,
    last_error text,
    last_attempt_at timestamp with time zone,
    next_attempt_at timestamp with time zone,
    created_at timestamp with time zone NOT NULL,
    CONSTRAINT webhook_deliveries_are_due_while_pending CHECK (((next_attempt_at IS NOT NULL) = (state = 'pending'::text))),
    CONSTRAINT webhook_deliveries_state_check CHECK ((state = ANY (ARRAY['pending'::text, 'delivered'::text, 'failed'::text])))
);
ALTER TABLE public.webhook_deliveries ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.webhook_deliveries_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.webhooks (
    id bigint NOT NULL,
    space_id bigint NOT NULL,
    name text NOT NULL,
    format text NOT NULL,
    events text[] NOT NULL,
    stage_ids bigint[] NOT NULL,
    url bytea,
    url_credential text,
    secret bytea,
    secret_credential text,
    url_hint text,
    enabled boolean NOT NULL,
    created_at timestamp with time zone NOT NULL,
    CONSTRAINT webhooks_are_whole CHECK (((num_nulls(url, url_credential) = 1) AND (num_nulls(secret, secret_credential) = 1))),
    CONSTRAINT webhooks_format_check CHECK ((format = ANY (ARRAY['standard'::text, 'slack'::text])))
);
ALTER TABLE public.webhooks ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.webhooks_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.wip_constraints (
    id bigint NOT NULL,
    space_id bigint NOT NULL,
    workflow_id bigint NOT NULL,
    stage_ids bigint[] NOT NULL,
    max_tasks integer NOT NULL,
    created_at timestamp with time zone NOT NULL,
    CONSTRAINT wip_constraints_max_tasks_check CHECK ((max_tasks >= 0))
);
ALTER TABLE public.wip_constraints ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.wip_constraints_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.worker_versions (
    id bigint NOT NULL,
    space_id bigint NOT NULL,
    worker_id bigint NOT NULL,
    number integer NOT NULL,
    state text NOT NULL,
    spec json NOT NULL,
    spec_bytes integer GENERATED ALWAYS AS (octet_length((spec)::text)) STORED NOT NULL,
    image_ids bigint[] DEFAULT '{}'::bigint[] NOT NULL,
    skill_version_ids bigint[] DEFAULT '{}'::bigint[] NOT NULL,
    millicpus bigint NOT NULL,
    forked_from_id bigint,
    created_at timestamp with time zone NOT NULL,
    published_at timestamp with time zone,
    CONSTRAINT worker_versions_millicpus_check CHECK ((millicpus > 0)),
    CONSTRAINT worker_versions_state_check CHECK ((state = ANY (ARRAY['draft'::text, 'ready'::text, 'archived'::text])))
);
ALTER TABLE public.worker_versions ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.worker_versions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.workers (
    id bigint NOT NULL,
    space_id bigint NOT NULL,
    kind text NOT NULL,
    key text NOT NULL,
    name text NOT NULL,
    description text,
    created_at timestamp with time zone NOT NULL,
    CONSTRAINT workers_kind_check CHECK ((kind = ANY (ARRAY['Agent'::text, 'Runner'::text, 'Classifier'::text])))
);
ALTER TABLE public.workers ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.workers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
ALTER TABLE public.workflows ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.workflows_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
INSERT INTO public.agent_skill_versions OVERRIDING SYSTEM VALUE VALUES
	(1, 1, 1, 1, 'ready', 'Be brief.', NULL, NULL, '2027-01-06 06:55:34.005547+00', '2027-01-06 06:55:34.009141+00');
INSERT INTO public.agent_skills OVERRIDING SYSTEM VALUE VALUES
	(1, 1, 'style', 'Style', 'How we write.', false, '2027-01-06 06:55:34.003432+00');
INSERT INTO public.api_tokens OVERRIDING SYSTEM VALUE VALUES
	(1, 'test', '\x16a1be18c735ad89e159033b8237f5bb48b1583b18d7c958d8663df67b8c59ec', 1, NULL, '2027-01-06 06:53:32.985283+00'),
	(2, 'test', '\x8620e3065d586b9ec36b1531ebcbffae9975ff093f8c2c1f586c00eb893ede5d', 2, NULL, '2027-01-06 06:53:32.997565+00');
INSERT INTO public.attachment_contents VALUES
	(1, '\x00ff');
INSERT INTO public.attachments OVERRIDING SYSTEM VALUE VALUES
	(1, 1, 'notes.bin', 1, 'application/octet-stream', 2, '06eb7d6a69ee19e5fbdf749018d3d2abfa04bcbd1365db312eb86dc7169389b8', 'user:1', '2027-01-06 06:53:33.233267+00');
INSERT INTO public.check_results VALUES
	(2, 1, 'tests', 'pending', NULL, 'system', '2027-01-06 06:53:33.223446+00', NULL),
	(3, 1, 'tests', 'pending', NULL, 'system', '2027-01-06 06:53:33.227183+00', NULL),
	(1, 1, 'tests', 'passed', NULL, 'pool:1', '2027-01-06 06:53:33.260832+00', NULL);
INSERT INTO public.checkout_packs VALUES
	(3, '17634e30040c3d8e1dd284337eb5874dc4b7aebe', '\x5041434b0000000200000003930c789c8d8c4b0a02311005f73945f682e4d3994e4044cfe0093a9d372838ce3044f1f8e608be452d0aeaf51db0214872c404cf996a0b731850563f95e462c55ca8e6a86436d9f1ea1653993938908f591a264e20d54cce337980555dd59ad4c8bbdfd7dd5e9bd89334b9e02bcbf6c451d7e56c3d97127c1e27f6e0c6ccb0cba377fc1d989b7c607ebb1e382aa204789c3334303033315108727574f1756538c768a6caccbde2f64ab6ef61d3eae7cd593cc5cdcb10a2222d332795c18e87254ceac897e97d399ab338b46d2ff0ff3bbd1000b8ce173d38789c2bcd2b4e2c4b4de102000f220301aa00592d8cfaf04bdcda0f43a6ef424075f6fdf5', '2027-01-06 06:55:33.904936+00', '2027-01-06 06:55:33.904936+00');
INSERT INTO public.checkouts OVERRIDING SYSTEM VALUE VALUES
	(1, 3, 1, 1, 4, 2, '\x6ecd49a4bf1de2daf82b9b78bd30649b44885505051110ea2580e4c87fa82ddb', 'cadence/OPS-4', 'e69f720e4138ade675e4cc8401741ee7cc0bcb5c', 'e69f720e4138ade675e4cc8401741ee7cc0bcb5c', '2027-01-06 06:53:33.390611+00', '2027-01-06 06:55:33.721395+00', '624e7329208cd82f487cc4918fc030991f3847b2', 'refs/cadence/rescue/OPS-4/3-624e7329208c', '624e7329208cd82f487cc4918fc030991f3847b2', NULL),
	(2, 4, 1, 1, 4, 2, '\x57d1ba02a436cfedddc2aaffc17480fae5a7a58f957d1c49028093bcfabe4311', 'cadence/OPS-4', 'e69f720e4138ade675e4cc8401741ee7cc0bcb5c', 'e69f720e4138ade675e4cc8401741ee7cc0bcb5c', '2027-01-06 06:55:33.572797+00', '2027-01-06 06:55:33.775481+00', 'ac03d934f04931f7e8c8ea9f471238be06a9a2ef', 'refs/heads/cadence/OPS-4', 'ac03d934f04931f7e8c8ea9f471238be06a9a2ef', NULL),
	(3, 5, 1, 1, 5, 2, '\xe57da147f7e075a5e7e1f8498a7f9b6d3612cde1709cf9f9e079afd2f8950e2c', 'cadence/OPS-5', 'e69f720e4138ade675e4cc8401741ee7cc0bcb5c', 'e69f720e4138ade675e4cc8401741ee7cc0bcb5c', '2027-01-06 06:55:33.809292+00', NULL, NULL, '', '', NULL);
INSERT INTO public.checks OVERRIDING SYSTEM VALUE VALUES
	(1, 1, 'tests', 'tests', false, '{}', '2027-01-06 06:53:33.194077+00');
INSERT INTO public.comments OVERRIDING SYSTEM VALUE VALUES
	(1, 1, 'Looks right.', 'user:1', '2027-01-06 06:53:33.237462+00'),
	(2, 1, 'It is slow.', 'system', '2027-01-06 06:53:33.28502+00');
INSERT INTO public.credentials OVERRIDING SYSTEM VALUE VALUES
	(1, 1, 'github', NULL, '\x01ff4767f8c726d7ae6749f0a1f9a5ffa7daf165b28c0ed4e6802f0692cc3c328c7a97d4d30272e1861f51e3655bdd2712df8a5b', '{}', true, '2027-01-06 06:55:33.961887+00', '2027-01-06 06:55:33.961887+00', NULL),
	(2, 1, 'deploy-key', NULL, '\x01ff4767f8c726d7aea2cc1d0d1fdb5fbc2117c9d3fe14e98ec93140785e7fb99a839c04b8e3049a84fd4a0a4b1c5befb87c10469c20fa1de6', '{}', true, '2027-01-06 06:55:34.011084+00', '2027-01-06 06:55:34.011084+00', NULL);
INSERT INTO public.daily_usage VALUES
	(1, '2027-01-06 00:00:00+00', 3, 1, 1200, 300, 0, 0, 5400, 0);
INSERT INTO public.dependencies OVERRIDING SYSTEM VALUE VALUES
	(1, 3, 2, 'resolved', NULL);
INSERT INTO public.due_admissions OVERRIDING SYSTEM VALUE VALUES
	(1, 1),
	(2, 2);
INSERT INTO public.github_connections VALUES
	(3, 1, '{"url": "http://127.0.0.1:41133", "label": "agent", "credential": "github", "repository": "example/app", "poll_seconds": 60}', 'http://127.0.0.1:41133/example/app', 'http://127.0.0.1:41133 1', 'main', true, 1, 'connected', NULL, 0, NULL, '2027-01-06 06:55:33.999606+00', '2027-01-06 06:55:33.979227+00', '2027-01-06 06:55:33+00', NULL, NULL);
INSERT INTO public.github_links VALUES
	(6, 'http://127.0.0.1:41133/example/app', 'http://127.0.0.1:41133 1', 0, 1, 'ceffc7a6a289fa091a397cd4b5d5f14e', '6a81e0439c7311a9ae81ffe940916959', '{agent}', 'open', 0, '', '', 0, 0, '', '{}', '', NULL);
INSERT INTO public.github_skips VALUES
	(3, 2, 'its label was not applied by someone with write access');
INSERT INTO public.goose_db_version VALUES
	(1, 0, true, '2027-01-06 06:53:32.707623'),
	(2, 1, true, '2027-01-06 06:53:32.716091'),
	(3, 2, true, '2027-01-06 06:53:32.723999'),
	(4, 3, true, '2027-01-06 06:53:32.738712'),
	(5, 4, true, '2027-01-06 06:53:32.75142'),
	(6, 5, true, '2027-01-06 06:53:32.779539'),
	(7, 6, true, '2027-01-06 06:53:32.797844'),
	(8, 7, true, '2027-01-06 06:53:32.804251'),
	(9, 8, true, '2027-01-06 06:53:32.816131'),
	(10, 9, true, '2027-01-06 06:53:32.819627'),
	(11, 10, true, '2027-01-06 06:53:32.822799'),
	(12, 11, true, '2027-01-06 06:53:32.832055'),
	(13, 12, true, '2027-01-06 06:53:32.843384'),
	(14, 13, true, '2027-01-06 06:53:32.845657'),
	(15, 14, true, '2027-01-06 06:53:32.854309'),
	(16, 15, true, '2027-01-06 06:53:32.860622'),
	(17, 16, true, '2027-01-06 06:53:32.868919'),
	(18, 17, true, '2027-01-06 06:53:32.870962'),
	(19, 18, true, '2027-01-06 06:53:32.873861'),
	(20, 19, true, '2027-01-06 06:53:32.882338');
INSERT INTO public.idempotency_keys VALUES
	('user:1', 'once', '\x7c63579d7fba840ad97947b37212bc1a992fadfa6192c63183457f3be089279a', '\x01ff4767f8c726d7ae3fa78fbb254cd428d4de60c2fb4d31d397df7ee0a548a9487b61d0b305aa7d71112b3089ea8931803285590bcbff6c2519e57ac4e41b43774691063663483736418c6706336b16b41b9bea6d2685858d2673432a963bfc2688e42c3774bc305163a93dadb9f684c8d825f8c87b1dac337c2dbde9ff2eee67ca8d887abf447ecd2b13a4ccaed95f1ec217109eed20c9eb827eb4781b363c5c0319a95662907b68c21f81ad81a94b43b2', '2027-01-06 06:53:33.167315+00');
INSERT INTO public.images OVERRIDING SYSTEM VALUE VALUES
	(1, 1, 'registry.example.com/tools:1', 'tools', NULL, false, '2027-01-06 06:53:33.167315+00');
INSERT INTO public.inbound_deliveries OVERRIDING SYSTEM VALUE VALUES
	(1, 1, NULL, '{}', '{"text":"It is slow."}', '2027-01-06 06:53:33.28502+00');
INSERT INTO public.inbound_matches OVERRIDING SYSTEM VALUE VALUES
	(1, 1, 1, 1, 'comment', 'done', NULL, 1, NULL, NULL, '2027-01-06 06:53:33.28502+00');
INSERT INTO public.inbound_rules OVERRIDING SYSTEM VALUE VALUES
	(1, 1, 1, NULL, 'comment', NULL, 'OPS-1', NULL, '{{ event.text }}', NULL, NULL, true, '2027-01-06 06:53:33.281842+00');
INSERT INTO public.inbound_sources OVERRIDING SYSTEM VALUE VALUES
	(1, 1, 'alerts', 'token', '\x01ff4767f8c726d7ae70d5b0589de24dfee377c0813b7a0795d6771734918e69a623ef38f97f185f9fa8bc95998c08d00e2791dcf2336b1c21a1035e71', '2027-01-06 06:53:33.280393+00');
INSERT INTO public.instance VALUES
	(true, 'c8a8c2fd2923', '27c94e9d-f0ac-4a10-88ac-1511b6a8e10e878a3d69-78f0-4e74-a34b-ac8f280f9ee3', NULL, NULL, NULL);
INSERT INTO public.lease_logs VALUES
	(1, 1, 0, 0, 8, 'building', false);
INSERT INTO public.lease_pulses VALUES
	(1, '2027-01-06 06:53:33.256737+00', '2027-01-06 06:53:33.241676+00', NULL);
INSERT INTO public.lease_reports VALUES
	(1, '{"passed":12}');
INSERT INTO public.lease_secrets VALUES
	(6, 1, 1, '\x01ff4767f8c726d7ae3c9d7744bd3e7f11b980b8ce8b6d8e33c8d5b6765816568e6a573b427d0f32c2ab865f21aacffc0b29380b6603cb5e095612f91c499ea1ca6608abe25d44c8f14f69ee92adf6690c755e35e4f91e2b8d995bc62f3a20da02682f19001f83a1424f3b5b49e137ef0c3c2fa5ea7788a4889a5dd5f56df050fa9e75e67fad6f75');
INSERT INTO public.lease_transcripts VALUES
	(6, 1, 0, 0, 74, '[{"at":"2027-01-06T06:53:34.060107058Z","kind":"message","text":"On it."}]');
INSERT INTO public.lease_usage VALUES
	(6, 1, 1, 7, 1, 1, 1200, 300, 0, 0, 5400, false, '2027-01-06 06:55:34.045756+00', '2027-01-06 06:55:34.064727+00');
INSERT INTO public.leases OVERRIDING SYSTEM VALUE VALUES
	(1, 1, 1, 1, 'external', 'task', 1, 1, 'stage_rule', 1, 0, 1000, '2027-01-06 06:53:33.205051+00', 'succeeded', false, false, NULL, '{dispatch_waiting_on_worker}', 1, 'YW2N3JX66PQGTPPNJAXOZY5NOW', 1800, '2027-01-06 06:53:33.241676+00', '2027-01-06 07:23:33.241676+00', '2027-01-06 06:53:33.241676+00', '2027-01-06 06:53:33.255106+00', NULL, NULL, NULL, 0, '2027-01-06 06:53:33.263216+00', '2027-01-06 06:53:33.263216+00', NULL, '\x9306cd0bf402ebb49a5c90d4544b46ed9eadf9888365d8cf273b8593c6df7bb2', 1),
	(2, 1, 1, 1, 'external', 'task', 2, 2, 'stage_rule', 1, 0, 1000, '2027-01-06 06:53:33.223446+00', 'cancelled', false, false, NULL, '{dispatch_waiting_on_worker}', 1, 'VEYT2DMF6TDQZ7AW6JY4EYLQAH', 1800, '2027-01-06 06:53:33.269451+00', '2027-01-06 07:23:33.269451+00', '2027-01-06 06:53:33.269451+00', '2027-01-06 06:53:33.271226+00', NULL, NULL, NULL, 0, '2027-01-06 06:53:33.273066+00', '2027-01-06 06:53:33.273066+00', 'it asked a person a question', '\xe13f85f95f23c2314eb10c1fb75ba40d7d6146de107ba72afd7f4514efca113f', 1),
	(3, 1, 2, 2, 'external', 'task', 4, 4, 'stage_rule', 1, 0, 1000, '2027-01-06 06:53:33.337719+00', 'lost', false, false, NULL, '{dispatch_waiting_on_worker}', 1, 'DGFJ3T6OWSIBMD5VT6D6WBPUXW', 1800, '2027-01-06 06:53:33.344156+00', '2027-01-06 07:23:33.344156+00', '2027-01-06 06:53:33.344156+00', '2027-01-06 06:53:33.346989+00', NULL, NULL, NULL, 0, '2027-01-06 06:55:33.487887+00', '2027-01-06 06:55:33.487887+00', 'no heartbeat for 2m0s', NULL, 2),
	(4, 1, 2, 2, 'external', 'task', 4, 4, 'stage_rule', 1, 0, 1000, '2027-01-06 06:55:33.487887+00', 'running', true, true, NULL, '{dispatch_waiting_on_worker}', 1, 'PSLYLD3PQGYCPJV76J6TIH55XY', 1800, '2027-01-06 06:55:33.500318+00', '2027-01-06 07:25:33.500318+00', '2027-01-06 06:55:33.500318+00', '2027-01-06 06:55:33.50259+00', NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 2),
	(5, 1, 2, 2, 'external', 'task', 5, 5, 'stage_rule', 1, 0, 1000, '2027-01-06 06:55:33.780607+00', 'running', true, true, NULL, '{dispatch_waiting_on_worker}', 1, 'VSTFFMDM4UOCUFSDOYW7WBNP7H', 1800, '2027-01-06 06:55:33.787306+00', '2027-01-06 07:25:33.787306+00', '2027-01-06 06:55:33.787306+00', '2027-01-06 06:55:33.791804+00', NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 2),
	(6, 1, 3, 3, 'external', 'task', 7, 7, 'stage_rule', 1, 0, 1000, '2027-01-06 06:55:34.039793+00', 'running', true, true, NULL, '{dispatch_waiting_on_worker}', 1, 'TMZRIMXAG5FZ26WZSJ5IAS7OR7', 14400, '2027-01-06 06:55:34.045756+00', '2027-01-06 10:55:34.045756+00', '2027-01-06 06:55:34.045756+00', '2027-01-06 06:55:34.050759+00', NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 4),
	(7, 1, 4, 3, 'container', 'task', 8, 8, 'stage_rule', 1, 0, 1000, '2027-01-06 06:55:34.078154+00', 'pending', false, false, 'llm_token', '{dispatch_waiting_on_llm_token}', 0, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL),
	(8, 1, 5, 4, 'container', 'task', 9, 9, 'stage_rule', 1, 0, 1000, '2027-01-06 06:55:34.099132+00', 'pending', false, false, 'instance_ceiling', '{dispatch_waiting_on_ceiling}', 0, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL),
	(9, 2, 6, 5, 'container', 'task', 10, 10, 'stage_rule', 1, 0, 1000, '2027-01-06 06:55:34.118936+00', 'pending', false, false, NULL, '{}', 0, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.llm_models VALUES
	('anthropic', 'in-house', '{}', '', false, 1, 5, NULL, NULL);
INSERT INTO public.llm_providers OVERRIDING SYSTEM VALUE VALUES
	(1, 1, 'anthropic', NULL, '{}', true, '2027-01-06 06:55:34.012117+00');
INSERT INTO public.llm_token_holds VALUES
	(1, 1, 'rate_limited', '2027-01-06 07:55:34.068343+00', NULL, 6);
INSERT INTO public.llm_token_waits VALUES
	(1, '2027-01-06 07:55:34.068343+00');
INSERT INTO public.llm_tokens OVERRIDING SYSTEM VALUE VALUES
	(1, 1, NULL, '\x01ff4767f8c726d7ae3024e878900f8cd495e63c3b311a299dfeeb26202a9e5acb90aa7bdae3b49071a52f806aa399e9b24d', NULL, 'month', '2027-01-06 06:55:34.020074+00', NULL, NULL);
INSERT INTO public.log_retention VALUES
	(true, '1970-01-01 00:00:00+00', 0);
INSERT INTO public.members VALUES
	(1, 2, 'write');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES
	('lease', 1, true, 'succeeded', true, 8, '-infinity', '-infinity', '2027-01-06 06:53:33.204944+00'),
	('lease', 2, true, 'cancelled', true, 14, '-infinity', '-infinity', '2027-01-06 06:53:33.223361+00'),
	('webhook_delivery', 1, false, 'queued', false, 15, '-infinity', '-infinity', '2027-01-06 06:53:33.272905+00'),
	('schedule', 1, false, '', false, 16, '-infinity', '-infinity', '2027-01-06 06:53:33.278121+00'),
	('lease', 3, true, 'lost', true, 23, '-infinity', '-infinity', '2027-01-06 06:53:33.337572+00'),
	('lease', 4, true, 'running', true, 28, '-infinity', '2027-01-06 06:53:34.50016+00', '2027-01-06 06:53:33.487648+00'),
	('lease', 5, true, 'running', true, 33, '-infinity', '2027-01-06 06:53:34.786986+00', '2027-01-06 06:53:33.780391+00'),
	('github_connection', 3, false, 'set', false, 34, '-infinity', '-infinity', '2027-01-06 06:53:33.966935+00'),
	('lease', 6, true, 'running', true, 39, '-infinity', '2027-01-06 06:53:35.045599+00', '2027-01-06 06:53:34.039744+00'),
	('lease', 7, true, '', false, 40, '-infinity', '-infinity', '2027-01-06 06:53:34.078006+00'),
	('lease', 8, true, '', false, 41, '-infinity', '-infinity', '2027-01-06 06:53:34.099048+00'),
	('lease', 9, true, '', false, 42, '-infinity', '-infinity', '2027-01-06 06:53:34.118835+00');
INSERT INTO public.password_guesses VALUES
	('\xb5fc85e55755f9e0d030a10ab4429b6b2944855f9a0d60077fe832becbc41d72', 1, '2027-01-06 07:08:33.11315+00');
INSERT INTO public.passwords VALUES
	(2, '$argon2id$v=19$m=19456,t=2,p=1$U0laVFJFSlUyUUhRWkhUNkozU0dPRDc1MlY$x+mA2nhLUsIvAjv8scx1gCeo34iXmbJ52B5B0mYy8oM');
INSERT INTO public.pool_losses VALUES
	(4, 2, 1, false);
INSERT INTO public.pools OVERRIDING SYSTEM VALUE VALUES
	(1, 1, 'crew', 'Runner', 1, 'external', 3, false, false, false, NULL, '{task}', NULL, NULL, '2027-01-06 06:53:33.178335+00', NULL, false),
	(2, 1, 'editors', 'Runner', 2, 'external', 2, false, false, false, NULL, '{task}', NULL, NULL, '2027-01-06 06:53:33.29272+00', NULL, false),
	(3, 1, 'coders', 'Agent', 3, 'external', 1, false, false, false, NULL, '{task}', NULL, NULL, '2027-01-06 06:55:34.032734+00', NULL, false),
	(4, 1, 'patient', 'Agent', 3, 'container', 1, false, false, false, NULL, '{task}', NULL, NULL, '2027-01-06 06:55:34.071609+00', NULL, true),
	(5, 1, 'boxes', 'Runner', 4, 'container', 1, false, false, false, NULL, '{task}', NULL, NULL, '2027-01-06 06:55:34.092395+00', NULL, false),
	(6, 2, 'boxes', 'Runner', 5, 'container', 1, false, false, false, NULL, '{task}', NULL, NULL, '2027-01-06 06:55:34.112876+00', NULL, false);
INSERT INTO public.questions OVERRIDING SYSTEM VALUE VALUES
	(1, 1, 2, 2, 1, 'Which version?', '2027-01-06 06:53:33.273066+00', 'open', NULL, NULL, NULL, false);
INSERT INTO public.repositories VALUES
	(2, '/tmp/TestAFullDatabaseSurvivesBeingDumped3534863626/002/app.git', 'main', 'cadence/', NULL, 'x-access-token', NULL, NULL, true, '2027-01-06 06:53:33.335384+00'),
	(3, 'http://127.0.0.1:41133/example/app.git', 'main', 'cadence/', 'github', 'x-access-token', NULL, NULL, true, '2027-01-06 06:55:33.96441+00');
INSERT INTO public.rescues VALUES
	(4, 'refs/cadence/rescue/OPS-4/3-624e7329208c', '624e7329208cd82f487cc4918fc030991f3847b2', 3, '2027-01-06 06:55:33.555745+00');
INSERT INTO public.scheduled_rules OVERRIDING SYSTEM VALUE VALUES
	(1, 1, NULL, 1, 'space', 1, NULL, '0 3 * * *', 'America/New_York', NULL, true, '2027-01-06 06:53:33.278222+00', '2027-01-06 06:53:33.278222+00', NULL, NULL);
INSERT INTO public.sign_in_links VALUES
	('\x136ecafd18c54404a197b41c0c66fff00a1c847477317823636689b0e9466eeb', 3, '2027-01-13 06:53:33.057271+00');
INSERT INTO public.sign_ins VALUES
	('\x2b0efe0dcbe521581a0daafb63018dced897d5dcf3c2aacef3bd69bca0508bb6', 2, '2027-02-05 06:53:33.059133+00');
INSERT INTO public.spaces OVERRIDING SYSTEM VALUE VALUES
	(1, 'OPS', 'Operations', NULL, NULL, 50, 9, NULL, '2027-01-06 06:53:32.987383+00', NULL, NULL, '62f97312-b8d5-4c22-aaca-2ed0ae112690'),
	(2, 'LATER', 'LATER', NULL, NULL, 50, 1, NULL, '2027-01-06 06:55:34.107485+00', NULL, NULL, '178e4fa2-1da7-4196-96a2-899418feb786');
INSERT INTO public.stage_entries VALUES
	(1, 1, 1),
	(2, 1, 1),
	(3, 1, 1),
	(1, 2, 1),
	(4, 3, 1),
	(5, 3, 1),
	(6, 4, 1),
	(7, 6, 1),
	(8, 7, 1),
	(9, 8, 1),
	(10, 9, 1);
INSERT INTO public.stage_rules OVERRIDING SYSTEM VALUE VALUES
	(1, 1, 1, 'assignment', '{}', 1, 1, 'task', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-06 06:53:33.186648+00'),
	(2, 1, 1, 'check', '{}', 1, NULL, NULL, 'tests', 'create', NULL, NULL, NULL, NULL, NULL, '2027-01-06 06:53:33.195574+00'),
	(3, 1, 1, 'sentinel', '{}', 1, NULL, NULL, NULL, NULL, 'all_passed', 'transition', 2, NULL, NULL, '2027-01-06 06:53:33.19846+00'),
	(4, 1, 3, 'assignment', '{}', 1, 2, 'task', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-06 06:53:33.295229+00'),
	(5, 1, 6, 'assignment', '{}', 1, 3, 'task', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-06 06:55:34.038347+00'),
	(6, 1, 7, 'assignment', '{}', 1, 4, 'task', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-06 06:55:34.07579+00'),
	(7, 1, 8, 'assignment', '{}', 1, 5, 'task', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-06 06:55:34.096491+00'),
	(8, 2, 9, 'assignment', '{}', 1, 6, 'task', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-06 06:55:34.116244+00');
INSERT INTO public.stages OVERRIDING SYSTEM VALUE VALUES
	(1, 1, 1, 'build', 'build', 1, 3, true, NULL),
	(2, 1, 1, 'review', 'review', 2, 3, true, NULL),
	(3, 1, 2, 'work', 'work', 1, 3, true, NULL),
	(4, 1, 3, 'open', 'open', 1, 3, true, NULL),
	(5, 1, 3, 'merged', 'merged', 2, 3, true, NULL),
	(6, 1, 4, 'work', 'work', 1, 3, true, NULL),
	(7, 1, 5, 'work', 'work', 1, 3, true, NULL),
	(8, 1, 6, 'work', 'work', 1, 3, true, NULL),
	(9, 2, 7, 'work', 'work', 1, 3, true, NULL);
INSERT INTO public.task_branches VALUES
	(4, '/tmp/TestAFullDatabaseSurvivesBeingDumped3534863626/002/app.git', 'cadence/OPS-4', 'ac03d934f04931f7e8c8ea9f471238be06a9a2ef', 'e69f720e4138ade675e4cc8401741ee7cc0bcb5c', NULL);
INSERT INTO public.task_texts VALUES
	(1, 'A task', 'It''s «quoted», with a \ and a ✓.', 1),
	(2, 'A task', '', 1),
	(3, 'A task', '', 1),
	(4, 'A task', '', 1),
	(5, 'A task', '', 1),
	(6, 'Fix the footer', 'It is upside down.', 1),
	(7, 'A task', '', 1),
	(8, 'A task', '', 1),
	(9, 'A task', '', 1),
	(10, 'A task', '', 2);
INSERT INTO public.tasks OVERRIDING SYSTEM VALUE VALUES
	(3, 1, 'OPS-3', 1, 1, NULL, NULL, '{}', '{}', 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'user:1', '2027-01-06 06:53:33.227183+00', 1, '2027-01-06 06:53:33.227183+00', '{1}', true, 0, NULL, NULL, 0, NULL),
	(1, 1, 'OPS-1', 1, 2, NULL, NULL, '{bug}', '{"area": "api"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'user:1', '2027-01-06 06:53:33.205051+00', 2, '2027-01-06 06:53:33.263216+00', '{}', true, 0, NULL, NULL, 0, NULL),
	(2, 1, 'OPS-2', 1, 1, NULL, NULL, '{}', '{}', NULL, NULL, NULL, '{"at": "2027-01-06T06:53:33.273066Z", "by": "system", "kind": "blocking", "cause": "question", "locked": true, "reason": "pool crew asks: Which version?", "pool_id": 1}', NULL, NULL, NULL, NULL, NULL, 'user:1', '2027-01-06 06:53:33.223446+00', 1, '2027-01-06 06:53:33.223446+00', '{}', false, 0, NULL, NULL, 1, NULL),
	(4, 1, 'OPS-4', 2, 3, NULL, NULL, '{}', '{}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'user:1', '2027-01-06 06:53:33.337719+00', 1, '2027-01-06 06:53:33.337719+00', '{}', false, 0, NULL, NULL, 2, NULL),
	(5, 1, 'OPS-5', 2, 3, NULL, NULL, '{}', '{}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'user:1', '2027-01-06 06:55:33.780607+00', 1, '2027-01-06 06:55:33.780607+00', '{}', false, 0, NULL, NULL, 1, NULL),
	(6, 1, 'OPS-6', 3, 4, NULL, NULL, '{agent}', '{}', NULL, NULL, 'http://127.0.0.1:41133/example/app/issues/1', NULL, NULL, NULL, NULL, NULL, NULL, 'github', '2027-01-06 06:55:33.982214+00', 1, '2027-01-06 06:55:33.982214+00', '{}', true, 0, NULL, NULL, 0, NULL),
	(7, 1, 'OPS-7', 4, 6, NULL, NULL, '{}', '{}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'user:1', '2027-01-06 06:55:34.039793+00', 1, '2027-01-06 06:55:34.039793+00', '{}', false, 0, NULL, NULL, 1, NULL),
	(8, 1, 'OPS-8', 5, 7, NULL, NULL, '{}', '{}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'user:1', '2027-01-06 06:55:34.078154+00', 1, '2027-01-06 06:55:34.078154+00', '{}', false, 0, NULL, NULL, 1, NULL),
	(9, 1, 'OPS-9', 6, 8, NULL, NULL, '{}', '{}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'user:1', '2027-01-06 06:55:34.099132+00', 1, '2027-01-06 06:55:34.099132+00', '{}', false, 0, NULL, NULL, 1, NULL),
	(10, 2, 'LATER-1', 7, 9, NULL, NULL, '{}', '{}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'user:1', '2027-01-06 06:55:34.118936+00', 1, '2027-01-06 06:55:34.118936+00', '{}', false, 0, NULL, NULL, 1, NULL);
INSERT INTO public.timeline_entries OVERRIDING SYSTEM VALUE VALUES
	(1, 1, 1, 'task_created', 'user:1', '2027-01-06 06:53:33.205051+00', '{"to": "build", "summary": "created at build", "to_stage_id": 1}'),
	(2, 1, 1, 'check_result_set', 'system', '2027-01-06 06:53:33.205051+00', '{"code": "tests", "state": "pending", "summary": "set check tests to pending"}'),
	(3, 1, 1, 'lease_created', 'system', '2027-01-06 06:53:33.205051+00', '{"pool": "crew", "pool_id": 1, "summary": "queued lease 1 of pool crew", "lease_id": 1}'),
	(4, 1, 1, 'dispatch_waiting_on_worker', 'system', '2027-01-06 06:53:33.205051+00', '{"pool": "crew", "pool_id": 1, "summary": "waiting: no worker of external pool crew has asked for the lease", "lease_id": 1}'),
	(5, 1, 2, 'task_created', 'user:1', '2027-01-06 06:53:33.223446+00', '{"to": "build", "summary": "created at build", "to_stage_id": 1}'),
	(6, 1, 2, 'check_result_set', 'system', '2027-01-06 06:53:33.223446+00', '{"code": "tests", "state": "pending", "summary": "set check tests to pending"}'),
	(7, 1, 2, 'lease_created', 'system', '2027-01-06 06:53:33.223446+00', '{"pool": "crew", "pool_id": 1, "summary": "queued lease 2 of pool crew", "lease_id": 2}'),
	(8, 1, 2, 'dispatch_waiting_on_worker', 'system', '2027-01-06 06:53:33.223446+00', '{"pool": "crew", "pool_id": 1, "summary": "waiting: no worker of external pool crew has asked for the lease", "lease_id": 2}'),
	(9, 1, 3, 'task_created', 'user:1', '2027-01-06 06:53:33.227183+00', '{"to": "build", "summary": "created at build", "to_stage_id": 1}'),
	(10, 1, 3, 'dependency_created', 'user:1', '2027-01-06 06:53:33.227183+00', '{"summary": "waits until OPS-2 is resolved", "blocker_id": 2}'),
	(11, 1, 3, 'check_result_set', 'system', '2027-01-06 06:53:33.227183+00', '{"code": "tests", "state": "pending", "summary": "set check tests to pending"}'),
	(12, 1, 1, 'attachment_created', 'user:1', '2027-01-06 06:53:33.233267+00', '{"summary": "attached notes.bin (2 bytes)"}'),
	(13, 1, 1, 'comment_created', 'user:1', '2027-01-06 06:53:33.237462+00', '{"summary": "commented"}'),
	(14, 1, 1, 'lease_dispatched', 'system', '2027-01-06 06:53:33.241676+00', '{"pool": "crew", "pool_id": 1, "summary": "lease 1 of pool crew: dispatched", "lease_id": 1}'),
	(15, 1, 1, 'lease_running', 'pool:1', '2027-01-06 06:53:33.255106+00', '{"pool": "crew", "pool_id": 1, "summary": "lease 1 of pool crew: running", "lease_id": 1}'),
	(16, 1, 1, 'check_result_set', 'pool:1', '2027-01-06 06:53:33.260832+00', '{"code": "tests", "state": "passed", "summary": "set check tests to passed"}'),
	(17, 1, 1, 'lease_succeeded', 'pool:1', '2027-01-06 06:53:33.263216+00', '{"pool": "crew", "pool_id": 1, "summary": "lease 1 of pool crew: succeeded", "lease_id": 1}'),
	(18, 1, 1, 'task_transitioned', 'system', '2027-01-06 06:53:33.263216+00', '{"to": "review", "from": "build", "rule_id": 3, "summary": "moved from build to review", "to_stage_id": 2, "from_stage_id": 1}'),
	(19, 1, 2, 'lease_dispatched', 'system', '2027-01-06 06:53:33.269451+00', '{"pool": "crew", "pool_id": 1, "summary": "lease 2 of pool crew: dispatched", "lease_id": 2}'),
	(20, 1, 2, 'lease_running', 'pool:1', '2027-01-06 06:53:33.271226+00', '{"pool": "crew", "pool_id": 1, "summary": "lease 2 of pool crew: running", "lease_id": 2}'),
	(21, 1, 2, 'question_asked', 'pool:1', '2027-01-06 06:53:33.273066+00', '{"pool": "crew", "reason": "Which version?", "pool_id": 1, "summary": "asked: Which version?", "lease_id": 2}'),
	(22, 1, 2, 'lease_cancelled', 'pool:1', '2027-01-06 06:53:33.273066+00', '{"pool": "crew", "reason": "it asked a person a question", "pool_id": 1, "summary": "lease 2 of pool crew: cancelled (it asked a person a question)", "lease_id": 2}'),
	(23, 1, 2, 'hold_set', 'system', '2027-01-06 06:53:33.273066+00', '{"kind": "blocking", "cause": "question", "reason": "pool crew asks: Which version?", "pool_id": 1, "summary": "placed a hold (blocking): pool crew asks: Which version?"}'),
	(24, 1, 1, 'comment_created', 'system', '2027-01-06 06:53:33.28502+00', '{"summary": "commented"}'),
	(25, 1, 4, 'task_created', 'user:1', '2027-01-06 06:53:33.337719+00', '{"to": "work", "summary": "created at work", "to_stage_id": 3}'),
	(26, 1, 4, 'lease_created', 'system', '2027-01-06 06:53:33.337719+00', '{"pool": "editors", "pool_id": 2, "summary": "queued lease 3 of pool editors", "lease_id": 3}'),
	(27, 1, 4, 'dispatch_waiting_on_worker', 'system', '2027-01-06 06:53:33.337719+00', '{"pool": "editors", "pool_id": 2, "summary": "waiting: no worker of external pool editors has asked for the lease", "lease_id": 3}'),
	(28, 1, 4, 'lease_dispatched', 'system', '2027-01-06 06:53:33.344156+00', '{"pool": "editors", "pool_id": 2, "summary": "lease 3 of pool editors: dispatched", "lease_id": 3}'),
	(29, 1, 4, 'lease_running', 'pool:2', '2027-01-06 06:53:33.346989+00', '{"pool": "editors", "pool_id": 2, "summary": "lease 3 of pool editors: running", "lease_id": 3}'),
	(30, 1, 4, 'lease_lost', 'system', '2027-01-06 06:55:33.487887+00', '{"pool": "editors", "reason": "no heartbeat for 2m0s", "pool_id": 2, "summary": "lease 3 of pool editors: lost (no heartbeat for 2m0s)", "lease_id": 3}'),
	(31, 1, 4, 'lease_created', 'system', '2027-01-06 06:55:33.487887+00', '{"pool": "editors", "pool_id": 2, "summary": "queued lease 4 of pool editors", "lease_id": 4}'),
	(32, 1, 4, 'dispatch_waiting_on_worker', 'system', '2027-01-06 06:55:33.487887+00', '{"pool": "editors", "pool_id": 2, "summary": "waiting: no worker of external pool editors has asked for the lease", "lease_id": 4}'),
	(33, 1, 4, 'lease_dispatched', 'system', '2027-01-06 06:55:33.500318+00', '{"pool": "editors", "pool_id": 2, "summary": "lease 4 of pool editors: dispatched", "lease_id": 4}'),
	(34, 1, 4, 'lease_running', 'pool:2', '2027-01-06 06:55:33.50259+00', '{"pool": "editors", "pool_id": 2, "summary": "lease 4 of pool editors: running", "lease_id": 4}'),
	(35, 1, 4, 'work_rescued', 'system', '2027-01-06 06:55:33.555745+00', '{"ref": "refs/cadence/rescue/OPS-4/3-624e7329208c", "commit": "624e7329208cd82f487cc4918fc030991f3847b2", "summary": "rescued the work of lease 3 to refs/cadence/rescue/OPS-4/3-624e7329208c", "lease_id": 3}'),
	(36, 1, 4, 'work_saved', 'system', '2027-01-06 06:55:33.775481+00', '{"ref": "refs/heads/cadence/OPS-4", "commit": "ac03d934f04931f7e8c8ea9f471238be06a9a2ef", "summary": "saved the work of lease 4 to cadence/OPS-4 (ac03d934f049)", "lease_id": 4}'),
	(37, 1, 5, 'task_created', 'user:1', '2027-01-06 06:55:33.780607+00', '{"to": "work", "summary": "created at work", "to_stage_id": 3}'),
	(38, 1, 5, 'lease_created', 'system', '2027-01-06 06:55:33.780607+00', '{"pool": "editors", "pool_id": 2, "summary": "queued lease 5 of pool editors", "lease_id": 5}'),
	(39, 1, 5, 'dispatch_waiting_on_worker', 'system', '2027-01-06 06:55:33.780607+00', '{"pool": "editors", "pool_id": 2, "summary": "waiting: no worker of external pool editors has asked for the lease", "lease_id": 5}'),
	(40, 1, 5, 'lease_dispatched', 'system', '2027-01-06 06:55:33.787306+00', '{"pool": "editors", "pool_id": 2, "summary": "lease 5 of pool editors: dispatched", "lease_id": 5}'),
	(41, 1, 5, 'lease_running', 'pool:2', '2027-01-06 06:55:33.791804+00', '{"pool": "editors", "pool_id": 2, "summary": "lease 5 of pool editors: running", "lease_id": 5}'),
	(42, 1, 6, 'task_created', 'github', '2027-01-06 06:55:33.982214+00', '{"to": "open", "summary": "created at open", "to_stage_id": 4}'),
	(43, 1, 7, 'task_created', 'user:1', '2027-01-06 06:55:34.039793+00', '{"to": "work", "summary": "created at work", "to_stage_id": 6}'),
	(44, 1, 7, 'lease_created', 'system', '2027-01-06 06:55:34.039793+00', '{"pool": "coders", "pool_id": 3, "summary": "queued lease 6 of pool coders", "lease_id": 6}'),
	(45, 1, 7, 'dispatch_waiting_on_worker', 'system', '2027-01-06 06:55:34.039793+00', '{"pool": "coders", "pool_id": 3, "summary": "waiting: no worker of external pool coders has asked for the lease", "lease_id": 6}'),
	(46, 1, 7, 'lease_dispatched', 'system', '2027-01-06 06:55:34.045756+00', '{"pool": "coders", "pool_id": 3, "summary": "lease 6 of pool coders: dispatched", "lease_id": 6}'),
	(47, 1, 7, 'lease_running', 'pool:3', '2027-01-06 06:55:34.050759+00', '{"pool": "coders", "pool_id": 3, "summary": "lease 6 of pool coders: running", "lease_id": 6}'),
	(48, 1, 8, 'task_created', 'user:1', '2027-01-06 06:55:34.078154+00', '{"to": "work", "summary": "created at work", "to_stage_id": 7}'),
	(49, 1, 8, 'lease_created', 'system', '2027-01-06 06:55:34.078154+00', '{"pool": "patient", "pool_id": 4, "summary": "queued lease 7 of pool patient", "lease_id": 7}'),
	(50, 1, 8, 'dispatch_waiting_on_llm_token', 'system', '2027-01-06 06:55:34.078154+00', '{"pool": "patient", "pool_id": 4, "summary": "waiting: pool patient waits for an LLM token: every anthropic token is held back, and the first is free at 2027-01-06T07:55:34Z", "lease_id": 7}'),
	(51, 1, 9, 'task_created', 'user:1', '2027-01-06 06:55:34.099132+00', '{"to": "work", "summary": "created at work", "to_stage_id": 8}'),
	(52, 1, 9, 'lease_created', 'system', '2027-01-06 06:55:34.099132+00', '{"pool": "boxes", "pool_id": 5, "summary": "queued lease 8 of pool boxes", "lease_id": 8}'),
	(53, 1, 9, 'dispatch_waiting_on_ceiling', 'system', '2027-01-06 06:55:34.099132+00', '{"pool": "boxes", "ceiling": "instance", "pool_id": 5, "summary": "waiting: pool boxes needs 1 vCPU, and the instance has 3 of its 0.001 in use", "lease_id": 8, "limit_vcpus": 0.001, "needed_vcpus": 1, "in_flight_vcpus": 3}'),
	(54, 2, 10, 'task_created', 'user:1', '2027-01-06 06:55:34.118936+00', '{"to": "work", "summary": "created at work", "to_stage_id": 9}'),
	(55, 2, 10, 'lease_created', 'system', '2027-01-06 06:55:34.118936+00', '{"pool": "boxes", "pool_id": 6, "summary": "queued lease 9 of pool boxes", "lease_id": 9}');
INSERT INTO public.users OVERRIDING SYSTEM VALUE VALUES
	(1, 'admin@example.com', 'Admin', true, NULL, '2027-01-06 06:53:32.985283+00'),
	(2, '4WZ35PXMEOHDDTTLA3FUJ6HQBB@example.com', 'A person', false, NULL, '2027-01-06 06:53:32.994767+00'),
	(3, 'ada@example.com', 'Ada', false, NULL, '2027-01-06 06:53:33.057271+00');
INSERT INTO public.webhook_deliveries OVERRIDING SYSTEM VALUE VALUES
	(1, 1, 'msg_c4e673dd1c53445cbfd1e13b0bff91c0', 'hold.placed', 'OPS-2', '{"type":"hold.placed","timestamp":"2027-01-06T06:53:33.273066Z","data":{"space_key":"OPS","by":"system","entry":{"summary":"placed a hold (blocking): pool crew asks: Which version?","pool_id":1,"reason":"pool crew asks: Which version?","kind":"blocking","cause":"question"},"task":{"id":2,"key":"OPS-2","title":"A task","description":null,"workflow_id":1,"stage":{"id":1,"key":"build","name":"build"},"type":null,"priority":null,"labels":[],"properties":{},"parent_id":null,"assignee":null,"external_id":null,"branch":null,"checks":{"tests":"pending"},"hold":{"kind":"blocking","reason":"pool crew asks: Which version?","locked":true,"cause":"question","pool_id":1,"by":"system","at":"2027-01-06T06:53:33.273066Z"},"resolution":null,"active_leases":[],"created_by":"user:1","created_at":"2027-01-06T06:53:33.223446Z","stage_entered_at":"2027-01-06T06:53:33.223446Z","resolved_at":null,"archived_at":null,"url":"http://cadence.example.com/spaces/OPS/tasks/OPS-2"},"lease":null}}', 'pending', 0, 0, NULL, NULL, NULL, '2027-01-06 06:53:33.273066+00', '2027-01-06 06:53:33.273066+00');
INSERT INTO public.webhooks OVERRIDING SYSTEM VALUE VALUES
	(1, 1, 'chat', 'standard', '{hold.placed}', '{}', '\x01ff4767f8c726d7ae15d1cdbcd42b252d5e08c9b142f0fffedfe5dc0527fe3d350a1af8b9b36bfa4d07dc8f697393d2cae5d0d64bd3da045c466e2fdc202b881d39', NULL, '\x01ff4767f8c726d7ae024ce8db94d64a54793ea865ba0778cd001082e93508aed2c1f2cfb5e6148dba949d0647ec1d98e718a789beffd52b5f698619f2f12b19e2fce3a71e2b66b9f875b3192f38153c16c06f60af2787', NULL, 'https://chat.example.com/…', true, '2027-01-06 06:53:32.990734+00');
INSERT INTO public.wip_constraints OVERRIDING SYSTEM VALUE VALUES
	(1, 1, 1, '{2}', 5, '2027-01-06 06:53:33.201092+00');
INSERT INTO public.worker_versions OVERRIDING SYSTEM VALUE VALUES
	(1, 1, 1, 1, 'ready', '{"image_id":null,"env":null,"size":{"cpu":1,"memory":"2Gi"},"services":null,"hooks":{},"command":"true","initial_prompt":null,"system_prompt":null,"system_prompt_mode":null,"llm_vendor":null,"model":null,"effort":null,"mcp_servers":null,"skill_version_ids":[],"input":null,"output":null}', DEFAULT, '{}', '{}', 1000, NULL, '2027-01-06 06:53:33.172008+00', '2027-01-06 06:53:33.176451+00'),
	(2, 1, 2, 1, 'ready', '{"image_id":null,"env":null,"size":{"cpu":1,"memory":"2Gi"},"services":null,"hooks":{},"command":"true","initial_prompt":null,"system_prompt":null,"system_prompt_mode":null,"llm_vendor":null,"model":null,"effort":null,"mcp_servers":null,"skill_version_ids":[],"input":null,"output":null}', DEFAULT, '{}', '{}', 1000, NULL, '2027-01-06 06:53:33.290143+00', '2027-01-06 06:53:33.291609+00'),
	(3, 1, 3, 1, 'ready', '{"image_id":null,"env":[{"name":"DEPLOY_KEY","source":"credential","credential":"deploy-key"}],"size":{"cpu":1,"memory":"2Gi"},"services":null,"hooks":{},"command":null,"initial_prompt":"Do the task.","system_prompt":null,"system_prompt_mode":null,"llm_vendor":"anthropic","model":"claude-sonnet-5-5","effort":null,"mcp_servers":null,"skill_version_ids":[1],"input":null,"output":null}', DEFAULT, '{}', '{1}', 1000, NULL, '2027-01-06 06:55:34.025171+00', '2027-01-06 06:55:34.029846+00'),
	(4, 1, 4, 1, 'ready', '{"image_id":null,"env":null,"size":{"cpu":1,"memory":"2Gi"},"services":null,"hooks":{},"command":"true","initial_prompt":null,"system_prompt":null,"system_prompt_mode":null,"llm_vendor":null,"model":null,"effort":null,"mcp_servers":null,"skill_version_ids":[],"input":null,"output":null}', DEFAULT, '{}', '{}', 1000, NULL, '2027-01-06 06:55:34.088518+00', '2027-01-06 06:55:34.090413+00'),
	(5, 2, 5, 1, 'ready', '{"image_id":null,"env":null,"size":{"cpu":1,"memory":"2Gi"},"services":null,"hooks":{},"command":"true","initial_prompt":null,"system_prompt":null,"system_prompt_mode":null,"llm_vendor":null,"model":null,"effort":null,"mcp_servers":null,"skill_version_ids":[],"input":null,"output":null}', DEFAULT, '{}', '{}', 1000, NULL, '2027-01-06 06:55:34.109861+00', '2027-01-06 06:55:34.111306+00');
INSERT INTO public.workers OVERRIDING SYSTEM VALUE VALUES
	(1, 1, 'Runner', 'crew', 'crew', NULL, '2027-01-06 06:53:33.170237+00'),
	(2, 1, 'Runner', 'editors', 'editors', NULL, '2027-01-06 06:53:33.289415+00'),
	(3, 1, 'Agent', 'coder', 'coder', NULL, '2027-01-06 06:55:34.023594+00'),
	(4, 1, 'Runner', 'boxes', 'boxes', NULL, '2027-01-06 06:55:34.087543+00'),
	(5, 2, 'Runner', 'boxes', 'boxes', NULL, '2027-01-06 06:55:34.108941+00');
INSERT INTO public.workflows OVERRIDING SYSTEM VALUE VALUES
	(1, 1, 'dev', 'dev', true, '2027-01-06 06:53:33.183329+00'),
	(2, 1, 'editors', 'editors', true, '2027-01-06 06:53:33.29416+00'),
	(3, 1, 'issues', 'issues', true, '2027-01-06 06:55:33.959589+00'),
	(4, 1, 'coders', 'coders', true, '2027-01-06 06:55:34.037132+00'),
	(5, 1, 'patient', 'patient', true, '2027-01-06 06:55:34.073857+00'),
	(6, 1, 'boxes', 'boxes', true, '2027-01-06 06:55:34.094742+00'),
	(7, 2, 'boxes', 'boxes', true, '2027-01-06 06:55:34.11457+00');
SELECT pg_catalog.setval('public.agent_skill_versions_id_seq', 1, true);
SELECT pg_catalog.setval('public.agent_skills_id_seq', 1, true);
SELECT pg_catalog.setval('public.api_tokens_id_seq', 2, true);
SELECT pg_catalog.setval('public.attachments_id_seq', 1, true);
SELECT pg_catalog.setval('public.checkouts_id_seq', 3, true);
SELECT pg_catalog.setval('public.checks_id_seq', 1, true);
SELECT pg_catalog.setval('public.comments_id_seq', 2, true);
SELECT pg_catalog.setval('public.credentials_id_seq', 2, true);
SELECT pg_catalog.setval('public.dependencies_id_seq', 1, true);
SELECT pg_catalog.setval('public.due_admissions_id_seq', 2, true);
SELECT pg_catalog.setval('public.github_connections_revision_seq', 1, true);
SELECT pg_catalog.setval('public.goose_db_version_id_seq', 20, true);
SELECT pg_catalog.setval('public.images_id_seq', 1, true);
SELECT pg_catalog.setval('public.inbound_deliveries_id_seq', 1, true);
SELECT pg_catalog.setval('public.inbound_matches_id_seq', 1, true);
SELECT pg_catalog.setval('public.inbound_rules_id_seq', 1, true);
SELECT pg_catalog.setval('public.inbound_sources_id_seq', 1, true);
SELECT pg_catalog.setval('public.lease_usage_turn_seq', 2, true);
SELECT pg_catalog.setval('public.leases_id_seq', 9, true);
SELECT pg_catalog.setval('public.llm_providers_id_seq', 1, true);
SELECT pg_catalog.setval('public.llm_tokens_id_seq', 1, true);
SELECT pg_catalog.setval('public.outbox_revision_seq', 42, true);
SELECT pg_catalog.setval('public.pools_id_seq', 6, true);
SELECT pg_catalog.setval('public.questions_id_seq', 1, true);
SELECT pg_catalog.setval('public.scheduled_rules_id_seq', 1, true);
SELECT pg_catalog.setval('public.spaces_id_seq', 2, true);
SELECT pg_catalog.setval('public.stage_rules_id_seq', 8, true);
SELECT pg_catalog.setval('public.stages_id_seq', 9, true);
SELECT pg_catalog.setval('public.tasks_id_seq', 10, true);
SELECT pg_catalog.setval('public.timeline_entries_id_seq', 55, true);
SELECT pg_catalog.setval('public.users_id_seq', 3, true);
SELECT pg_catalog.setval('public.webhook_deliveries_id_seq', 1, true);
SELECT pg_catalog.setval('public.webhooks_id_seq', 1, true);
SELECT pg_catalog.setval('public.wip_constraints_id_seq', 1, true);
SELECT pg_catalog.setval('public.worker_versions_id_seq', 5, true);
SELECT pg_catalog.setval('public.workers_id_seq', 5, true);
SELECT pg_catalog.setval('public.workflows_id_seq', 7, true);
ALTER TABLE ONLY public.agent_skill_versions
    ADD CONSTRAINT agent_skill_versions_number_unique UNIQUE (agent_skill_id, number);
ALTER TABLE ONLY public.agent_skill_versions
    ADD CONSTRAINT agent_skill_versions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.agent_skills
    ADD CONSTRAINT agent_skills_key_unique UNIQUE (space_id, key);
ALTER TABLE ONLY public.agent_skills
    ADD CONSTRAINT agent_skills_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.api_tokens
    ADD CONSTRAINT api_tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.api_tokens
    ADD CONSTRAINT api_tokens_token_hash_key UNIQUE (token_hash);
ALTER TABLE ONLY public.attachment_contents
    ADD CONSTRAINT attachment_contents_pkey PRIMARY KEY (attachment_id);
ALTER TABLE ONLY public.attachments
    ADD CONSTRAINT attachments_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.attachments
    ADD CONSTRAINT attachments_version_unique UNIQUE (task_id, name, version);
ALTER TABLE ONLY public.check_results
    ADD CONSTRAINT check_results_pkey PRIMARY KEY (task_id, code);
ALTER TABLE ONLY public.checkout_packs
    ADD CONSTRAINT checkout_packs_pkey PRIMARY KEY (checkout_id);
ALTER TABLE ONLY public.checkouts
    ADD CONSTRAINT checkouts_one_for_each_dispatch UNIQUE (lease_id, attempt);
ALTER TABLE ONLY public.checkouts
    ADD CONSTRAINT checkouts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.checkouts
    ADD CONSTRAINT checkouts_token_hash_key UNIQUE (token_hash);
ALTER TABLE ONLY public.checks
    ADD CONSTRAINT checks_code_unique UNIQUE (space_id, code);
ALTER TABLE ONLY public.checks
    ADD CONSTRAINT checks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.comments
    ADD CONSTRAINT comments_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.credentials
    ADD CONSTRAINT credentials_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.daily_usage
    ADD CONSTRAINT daily_usage_pkey PRIMARY KEY (space_id, day, pool_id, llm_token_id);
ALTER TABLE ONLY public.dependencies
    ADD CONSTRAINT dependencies_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.dependencies
    ADD CONSTRAINT dependencies_unique UNIQUE (task_id, blocker_id);
ALTER TABLE ONLY public.due_admissions
    ADD CONSTRAINT due_admissions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.github_connections
    ADD CONSTRAINT github_connections_pkey PRIMARY KEY (workflow_id);
ALTER TABLE ONLY public.github_links
    ADD CONSTRAINT github_links_pkey PRIMARY KEY (task_id);
ALTER TABLE ONLY public.github_skips
    ADD CONSTRAINT github_skips_pkey PRIMARY KEY (workflow_id, issue_number);
ALTER TABLE ONLY public.goose_db_version
    ADD CONSTRAINT goose_db_version_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.idempotency_keys
    ADD CONSTRAINT idempotency_keys_used_once PRIMARY KEY (owner, key);
ALTER TABLE ONLY public.images
    ADD CONSTRAINT images_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.images
    ADD CONSTRAINT images_ref_unique UNIQUE (space_id, ref);
ALTER TABLE ONLY public.inbound_deliveries
    ADD CONSTRAINT inbound_deliveries_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.inbound_deliveries
    ADD CONSTRAINT inbound_deliveries_source_id_delivery_id_key UNIQUE (source_id, delivery_id);
ALTER TABLE ONLY public.inbound_matches
    ADD CONSTRAINT inbound_matches_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.inbound_rules
    ADD CONSTRAINT inbound_rules_name_unique UNIQUE (space_id, name);
ALTER TABLE ONLY public.inbound_rules
    ADD CONSTRAINT inbound_rules_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.inbound_sources
    ADD CONSTRAINT inbound_sources_key_unique UNIQUE (space_id, key);
ALTER TABLE ONLY public.inbound_sources
    ADD CONSTRAINT inbound_sources_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.instance
    ADD CONSTRAINT instance_pkey PRIMARY KEY (singleton);
ALTER TABLE ONLY public.lease_logs
    ADD CONSTRAINT lease_logs_pkey PRIMARY KEY (lease_id, attempt, seq);
ALTER TABLE ONLY public.lease_pulses
    ADD CONSTRAINT lease_pulses_pkey PRIMARY KEY (lease_id);
ALTER TABLE ONLY public.lease_reports
    ADD CONSTRAINT lease_reports_pkey PRIMARY KEY (lease_id);
ALTER TABLE ONLY public.lease_secrets
    ADD CONSTRAINT lease_secrets_pkey PRIMARY KEY (lease_id);
ALTER TABLE ONLY public.lease_transcripts
    ADD CONSTRAINT lease_transcripts_pkey PRIMARY KEY (lease_id, attempt, seq);
ALTER TABLE ONLY public.lease_usage
    ADD CONSTRAINT lease_usage_pkey PRIMARY KEY (lease_id, attempt);
ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.llm_models
    ADD CONSTRAINT llm_models_pkey PRIMARY KEY (vendor, model);
ALTER TABLE ONLY public.llm_providers
    ADD CONSTRAINT llm_providers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.llm_token_holds
    ADD CONSTRAINT llm_token_holds_pkey PRIMARY KEY (llm_token_id, space_id);
ALTER TABLE ONLY public.llm_tokens
    ADD CONSTRAINT llm_tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.log_retention
    ADD CONSTRAINT log_retention_pkey PRIMARY KEY (singleton);
ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_pkey PRIMARY KEY (space_id, user_id);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (kind, subject_id);
ALTER TABLE ONLY public.password_guesses
    ADD CONSTRAINT password_guesses_pkey PRIMARY KEY (email_hash);
ALTER TABLE ONLY public.passwords
    ADD CONSTRAINT passwords_pkey PRIMARY KEY (user_id);
ALTER TABLE ONLY public.pool_losses
    ADD CONSTRAINT pool_losses_pkey PRIMARY KEY (task_id, pool_id);
ALTER TABLE ONLY public.pools
    ADD CONSTRAINT pools_name_unique UNIQUE (space_id, name);
ALTER TABLE ONLY public.pools
    ADD CONSTRAINT pools_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.questions
    ADD CONSTRAINT questions_lease_id_key UNIQUE (lease_id);
ALTER TABLE ONLY public.questions
    ADD CONSTRAINT questions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.repositories
    ADD CONSTRAINT repositories_pkey PRIMARY KEY (workflow_id);
ALTER TABLE ONLY public.rescues
    ADD CONSTRAINT rescues_pkey PRIMARY KEY (task_id, ref);
ALTER TABLE ONLY public.scheduled_rules
    ADD CONSTRAINT scheduled_rules_name_unique UNIQUE (space_id, name);
ALTER TABLE ONLY public.scheduled_rules
    ADD CONSTRAINT scheduled_rules_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.sign_in_links
    ADD CONSTRAINT sign_in_links_pkey PRIMARY KEY (token_hash);
ALTER TABLE ONLY public.sign_ins
    ADD CONSTRAINT sign_ins_pkey PRIMARY KEY (token_hash);
ALTER TABLE ONLY public.spaces
    ADD CONSTRAINT spaces_key_unique UNIQUE (key);
ALTER TABLE ONLY public.spaces
    ADD CONSTRAINT spaces_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.stage_entries
    ADD CONSTRAINT stage_entries_pkey PRIMARY KEY (task_id, stage_id);
ALTER TABLE ONLY public.stage_rules
    ADD CONSTRAINT stage_rules_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.stages
    ADD CONSTRAINT stages_key_unique UNIQUE (workflow_id, key);
ALTER TABLE ONLY public.stages
    ADD CONSTRAINT stages_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.task_branches
    ADD CONSTRAINT task_branches_pkey PRIMARY KEY (task_id);
ALTER TABLE ONLY public.task_texts
    ADD CONSTRAINT task_texts_pkey PRIMARY KEY (task_id);
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_key_unique UNIQUE (key);
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.timeline_entries
    ADD CONSTRAINT timeline_entries_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.webhook_deliveries
    ADD CONSTRAINT webhook_deliveries_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_name_unique UNIQUE (space_id, name);
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.wip_constraints
    ADD CONSTRAINT wip_constraints_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.worker_versions
    ADD CONSTRAINT worker_versions_number_unique UNIQUE (worker_id, number);
ALTER TABLE ONLY public.worker_versions
    ADD CONSTRAINT worker_versions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT workers_key_unique UNIQUE (space_id, key);
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.workflows
    ADD CONSTRAINT workflows_key_unique UNIQUE (space_id, key);
ALTER TABLE ONLY public.workflows
    ADD CONSTRAINT workflows_pkey PRIMARY KEY (id);
CREATE INDEX agent_skill_versions_forked_from ON public.agent_skill_versions USING btree (forked_from_id);
CREATE INDEX agent_skill_versions_of_skill ON public.agent_skill_versions USING btree (agent_skill_id, id);
CREATE INDEX agent_skill_versions_of_space ON public.agent_skill_versions USING btree (space_id, id);
CREATE INDEX api_tokens_of_pool ON public.api_tokens USING btree (pool_id);
CREATE INDEX api_tokens_of_user ON public.api_tokens USING btree (user_id);
CREATE INDEX attachments_of_task ON public.attachments USING btree (task_id, id);
CREATE INDEX check_results_of_check ON public.check_results USING btree (space_id, code);
CREATE INDEX check_results_pending ON public.check_results USING btree (space_id, code) WHERE (state = 'pending'::text);
CREATE INDEX checkouts_of_task ON public.checkouts USING btree (task_id, closed_at);
CREATE INDEX checkouts_open ON public.checkouts USING btree (workflow_id) WHERE (closed_at IS NULL);
CREATE INDEX comments_of_task ON public.comments USING btree (task_id, id);
CREATE UNIQUE INDEX credentials_live_name_unique ON public.credentials USING btree (COALESCE(space_id, (0)::bigint), name) WHERE (revoked_at IS NULL);
CREATE INDEX credentials_of_owner ON public.credentials USING btree (COALESCE(space_id, (0)::bigint), id);
CREATE INDEX daily_usage_of_pool ON public.daily_usage USING btree (pool_id, day);
CREATE INDEX daily_usage_of_token ON public.daily_usage USING btree (llm_token_id, day);
CREATE INDEX dependencies_from_stage ON public.dependencies USING btree (from_stage_id) WHERE (from_stage_id IS NOT NULL);
CREATE INDEX dependencies_on_blocker ON public.dependencies USING btree (blocker_id);
CREATE INDEX github_connections_of_space ON public.github_connections USING btree (space_id, workflow_id);
CREATE INDEX github_links_due ON public.github_links USING btree (home, task_id) WHERE (due > 0);
CREATE INDEX github_links_of_issue ON public.github_links USING btree (repository_key, issue_number);
CREATE INDEX idempotency_keys_by_age ON public.idempotency_keys USING btree (created_at);
CREATE INDEX inbound_deliveries_of_source ON public.inbound_deliveries USING btree (source_id, id);
CREATE INDEX inbound_deliveries_to_prune ON public.inbound_deliveries USING btree (received_at) WHERE (event <> ''::text);
CREATE INDEX inbound_matches_of_delivery ON public.inbound_matches USING btree (delivery_id, id);
CREATE INDEX inbound_queue_of_space ON public.inbound_matches USING btree (space_id, id) WHERE (state = 'queued'::text);
CREATE INDEX inbound_queue_of_task ON public.inbound_matches USING btree (task_id, pool_id, id) WHERE (state = 'queued'::text);
CREATE INDEX inbound_rules_of_pool ON public.inbound_rules USING btree (pool_id);
CREATE INDEX inbound_rules_of_source ON public.inbound_rules USING btree (source_id, id);
CREATE INDEX lease_logs_by_offset ON public.lease_logs USING btree (lease_id, end_offset);
CREATE INDEX lease_secrets_of_space ON public.lease_secrets USING btree (space_id);
CREATE INDEX lease_transcripts_by_offset ON public.lease_transcripts USING btree (lease_id, end_offset);
CREATE INDEX lease_usage_of_task ON public.lease_usage USING btree (task_id) WHERE (task_id IS NOT NULL);
CREATE INDEX lease_usage_turns ON public.lease_usage USING btree (llm_token_id, turn) WHERE (llm_token_id IS NOT NULL);
CREATE INDEX lease_usage_unpriced ON public.lease_usage USING btree (llm_token_id, reported_at) WHERE unpriced;
CREATE INDEX lease_usage_unpriced_in_space ON public.lease_usage USING btree (space_id, reported_at) WHERE unpriced;
CREATE INDEX leases_active ON public.leases USING btree (subject_kind, subject_id) WHERE (ended_at IS NULL);
CREATE INDEX leases_at_subject ON public.leases USING btree (subject_kind, subject_id, pool_id, id);
CREATE INDEX leases_awaiting_worker ON public.leases USING btree (pool_id, millicpus) WHERE ((state = 'pending'::text) AND (waiting_on = 'no_worker'::text));
CREATE INDEX leases_by_end ON public.leases USING btree (space_id, ended_at) WHERE (ended_at IS NOT NULL);
CREATE INDEX leases_by_stop ON public.leases USING btree (space_id, stopped_at) WHERE (dispatched_at IS NOT NULL);
CREATE INDEX leases_ended ON public.leases USING btree (ended_at, id) WHERE (ended_at IS NOT NULL);
CREATE INDEX leases_in_state ON public.leases USING btree (space_id, state, id);
CREATE INDEX leases_lost ON public.leases USING btree (ended_at) WHERE (state = 'lost'::text);
CREATE INDEX leases_of_pool ON public.leases USING btree (pool_id, id);
CREATE INDEX leases_of_space ON public.leases USING btree (space_id, id);
CREATE INDEX leases_of_version ON public.leases USING btree (worker_version_id);
CREATE UNIQUE INDEX leases_one_started ON public.leases USING btree (pool_id, subject_kind, subject_id) WHERE holds_place;
CREATE UNIQUE INDEX leases_one_waiting ON public.leases USING btree (pool_id, subject_kind, subject_id) WHERE ((state = 'pending'::text) AND (NOT holds_place));
CREATE INDEX leases_queue ON public.leases USING btree (pool_id, priority DESC, id) WHERE (state = 'pending'::text);
CREATE INDEX leases_queue_sizes ON public.leases USING btree (pool_id, millicpus) WHERE (state = 'pending'::text);
CREATE INDEX leases_queue_versions ON public.leases USING btree (pool_id, worker_version_id, waiting_on) WHERE (state = 'pending'::text);
CREATE INDEX leases_unreviewed ON public.leases USING btree (space_id, id) WHERE ((state = 'pending'::text) AND (waiting_on IS NULL));
CREATE INDEX leases_using_room ON public.leases USING btree (pool_id) INCLUDE (space_id, millicpus, expires_at) WHERE holds_room;
CREATE UNIQUE INDEX llm_providers_vendor_unique ON public.llm_providers USING btree (COALESCE(space_id, (0)::bigint), vendor);
CREATE INDEX llm_tokens_of_provider ON public.llm_tokens USING btree (provider_id, id);
CREATE INDEX members_of_user ON public.members USING btree (user_id);
CREATE INDEX outbox_in_order ON public.outbox USING btree (urgent DESC, revision);
CREATE INDEX password_guesses_by_age ON public.password_guesses USING btree (forgotten_at);
CREATE INDEX pool_losses_of_pool ON public.pool_losses USING btree (pool_id);
CREATE INDEX pools_pinning_version ON public.pools USING btree (worker_version_id);
CREATE INDEX questions_of_space ON public.questions USING btree (space_id, id);
CREATE INDEX questions_of_task ON public.questions USING btree (task_id, id);
CREATE INDEX questions_open ON public.questions USING btree (space_id, id) WHERE (state = 'open'::text);
CREATE INDEX scheduled_rules_of_pool ON public.scheduled_rules USING btree (pool_id);
CREATE INDEX scheduled_rules_of_space ON public.scheduled_rules USING btree (space_id, id);
CREATE INDEX sign_in_links_of_user ON public.sign_in_links USING btree (user_id);
CREATE INDEX sign_ins_of_user ON public.sign_ins USING btree (user_id);
CREATE INDEX stage_rules_in_order ON public.stage_rules USING btree (stage_id, "position", id);
CREATE INDEX stage_rules_leading_to ON public.stage_rules USING btree (to_stage_id) WHERE (to_stage_id IS NOT NULL);
CREATE INDEX stages_of_space ON public.stages USING btree (space_id, key);
CREATE INDEX task_texts_search ON public.task_texts USING gin (public.shelf_key(space_id, public.shelf_of(task_id)), public.searchable((((' '::text || title) || '
'::text) || description)) public.gin_trgm_ops) WITH (gin_pending_list_limit='256');
ALTER INDEX public.task_texts_search ALTER COLUMN 1 SET STATISTICS 0;
ALTER INDEX public.task_texts_search ALTER COLUMN 2 SET STATISTICS 0;
CREATE INDEX tasks_archived ON public.tasks USING btree (space_id, id) WHERE (archived_at IS NOT NULL);
CREATE INDEX tasks_at_stage ON public.tasks USING btree (stage_id, id);
CREATE INDEX tasks_by_completion ON public.tasks USING btree (space_id, resolved_at) WHERE (resolution = 'completed'::text);
CREATE INDEX tasks_by_creation ON public.tasks USING btree (space_id, created_at) WHERE (created_at IS NOT NULL);
CREATE INDEX tasks_by_property ON public.tasks USING gin (properties jsonb_path_ops) WHERE ((properties <> '{}'::jsonb) AND (archived_at IS NULL));
CREATE UNIQUE INDEX tasks_external_id_unique ON public.tasks USING btree (space_id, external_id) WHERE (external_id IS NOT NULL);
CREATE INDEX tasks_held ON public.tasks USING btree (space_id, id) WHERE (hold IS NOT NULL);
CREATE INDEX tasks_labelled ON public.tasks USING gin (labels);
CREATE INDEX tasks_of_assignee ON public.tasks USING btree (assignee, id) WHERE (assignee IS NOT NULL);
CREATE INDEX tasks_of_parent ON public.tasks USING btree (parent_id, id) WHERE (parent_id IS NOT NULL);
CREATE INDEX tasks_of_space ON public.tasks USING btree (space_id, id);
CREATE INDEX tasks_of_type ON public.tasks USING btree (space_id, type, id) WHERE (type IS NOT NULL);
CREATE INDEX tasks_of_workflow ON public.tasks USING btree (workflow_id, id);
CREATE INDEX tasks_on_board ON public.tasks USING btree (stage_id, ((resolution IS NULL)), stage_entered_at, id) WHERE (archived_at IS NULL);
CREATE INDEX tasks_open_and_held ON public.tasks USING btree (space_id) WHERE ((hold IS NOT NULL) AND (resolution IS NULL) AND (archived_at IS NULL));
CREATE INDEX tasks_open_at_stage ON public.tasks USING btree (stage_id, id) WHERE ((resolution IS NULL) AND (archived_at IS NULL));
CREATE INDEX tasks_subject_to_rules ON public.tasks USING btree (stage_id) WHERE ((archived_at IS NULL) AND ((resolved_in_stay IS DISTINCT FROM stay) OR ((resolved_by = 'system'::text) AND (owed_rule_ids <> '{}'::bigint[]))));
CREATE INDEX tasks_to_review ON public.tasks USING btree (space_id, review_at, id) WHERE (review_at IS NOT NULL);
CREATE INDEX tasks_waiting_for_wip ON public.tasks USING btree (wip_wait_id, stage_entered_at) WHERE (wip_wait_id IS NOT NULL);
CREATE INDEX timeline_moves ON public.timeline_entries USING btree (space_id, at) WHERE (kind = ANY (ARRAY['task_transitioned'::text, 'task_transferred'::text]));
CREATE INDEX timeline_of_space ON public.timeline_entries USING btree (space_id, id);
CREATE INDEX timeline_of_task ON public.timeline_entries USING btree (task_id, id);
CREATE UNIQUE INDEX users_email_unique ON public.users USING btree (lower(email));
CREATE INDEX webhook_deliveries_due ON public.webhook_deliveries USING btree (next_attempt_at) WHERE (state = 'pending'::text);
CREATE INDEX webhook_deliveries_of_webhook ON public.webhook_deliveries USING btree (webhook_id, id);
CREATE INDEX webhook_deliveries_to_prune ON public.webhook_deliveries USING btree (last_attempt_at) WHERE (state <> 'pending'::text);
CREATE INDEX webhook_deliveries_undelivered ON public.webhook_deliveries USING btree (webhook_id, state, id) WHERE (state <> 'delivered'::text);
CREATE INDEX wip_constraints_of_workflow ON public.wip_constraints USING btree (workflow_id);
CREATE INDEX worker_versions_carrying_skill ON public.worker_versions USING gin (skill_version_ids);
CREATE INDEX worker_versions_forked_from ON public.worker_versions USING btree (forked_from_id);
CREATE INDEX worker_versions_of_space ON public.worker_versions USING btree (space_id, id);
CREATE INDEX worker_versions_of_worker ON public.worker_versions USING btree (worker_id, id);
CREATE INDEX worker_versions_using_image ON public.worker_versions USING gin (image_ids);
CREATE TRIGGER deactivation_ends_sign_ins AFTER UPDATE OF deactivated_at ON public.users FOR EACH ROW WHEN ((new.deactivated_at IS NOT NULL)) EXECUTE FUNCTION public.end_sign_ins();
CREATE TRIGGER setup_changes AFTER INSERT OR DELETE ON public.github_connections FOR EACH ROW EXECUTE FUNCTION public.note_setup_change();
CREATE TRIGGER setup_changes AFTER INSERT OR DELETE OR UPDATE ON public.pools FOR EACH ROW EXECUTE FUNCTION public.note_setup_change();
CREATE TRIGGER setup_changes AFTER INSERT OR DELETE OR UPDATE ON public.repositories FOR EACH ROW EXECUTE FUNCTION public.note_setup_change();
CREATE TRIGGER setup_changes AFTER INSERT OR DELETE OR UPDATE ON public.stage_rules FOR EACH ROW EXECUTE FUNCTION public.note_setup_change();
CREATE TRIGGER setup_changes AFTER INSERT OR DELETE OR UPDATE ON public.stages FOR EACH ROW EXECUTE FUNCTION public.note_setup_change();
CREATE TRIGGER setup_changes AFTER INSERT OR DELETE OR UPDATE OF enabled, events, stage_ids ON public.webhooks FOR EACH ROW EXECUTE FUNCTION public.note_setup_change();
CREATE TRIGGER setup_changes AFTER INSERT OR DELETE OR UPDATE ON public.wip_constraints FOR EACH ROW EXECUTE FUNCTION public.note_setup_change();
CREATE TRIGGER setup_changes AFTER INSERT OR DELETE OR UPDATE ON public.worker_versions FOR EACH ROW EXECUTE FUNCTION public.note_setup_change();
CREATE TRIGGER setup_changes AFTER INSERT OR DELETE OR UPDATE ON public.workflows FOR EACH ROW EXECUTE FUNCTION public.note_setup_change();
ALTER TABLE ONLY public.agent_skill_versions
    ADD CONSTRAINT agent_skill_versions_agent_skill_id_fkey FOREIGN KEY (agent_skill_id) REFERENCES public.agent_skills(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.agent_skill_versions
    ADD CONSTRAINT agent_skill_versions_forked_from_id_fkey FOREIGN KEY (forked_from_id) REFERENCES public.agent_skill_versions(id) ON DELETE SET NULL;
ALTER TABLE ONLY public.agent_skill_versions
    ADD CONSTRAINT agent_skill_versions_space_id_fkey FOREIGN KEY (space_id) REFERENCES public.spaces(id);
ALTER TABLE ONLY public.agent_skills
    ADD CONSTRAINT agent_skills_space_id_fkey FOREIGN KEY (space_id) REFERENCES public.spaces(id);
ALTER TABLE ONLY public.api_tokens
    ADD CONSTRAINT api_tokens_pool_id_fkey FOREIGN KEY (pool_id) REFERENCES public.pools(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.api_tokens
    ADD CONSTRAINT api_tokens_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id);
ALTER TABLE ONLY public.attachment_contents
    ADD CONSTRAINT attachment_contents_attachment_id_fkey FOREIGN KEY (attachment_id) REFERENCES public.attachments(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.attachments
    ADD CONSTRAINT attachments_task_id_fkey FOREIGN KEY (task_id) REFERENCES public.tasks(id);
ALTER TABLE ONLY public.check_results
    ADD CONSTRAINT check_results_check_exists FOREIGN KEY (space_id, code) REFERENCES public.checks(space_id, code);
ALTER TABLE ONLY public.check_results
    ADD CONSTRAINT check_results_task_id_fkey FOREIGN KEY (task_id) REFERENCES public.tasks(id);
ALTER TABLE ONLY public.checkout_packs
    ADD CONSTRAINT checkout_packs_checkout_id_fkey FOREIGN KEY (checkout_id) REFERENCES public.checkouts(id);
ALTER TABLE ONLY public.checkouts
    ADD CONSTRAINT checkouts_lease_id_fkey FOREIGN KEY (lease_id) REFERENCES public.leases(id);
ALTER TABLE ONLY public.checkouts
    ADD CONSTRAINT checkouts_task_id_fkey FOREIGN KEY (task_id) REFERENCES public.tasks(id);
ALTER TABLE ONLY public.checks
    ADD CONSTRAINT checks_space_id_fkey FOREIGN KEY (space_id) REFERENCES public.spaces(id);
ALTER TABLE ONLY public.comments
    ADD CONSTRAINT comments_task_id_fkey FOREIGN KEY (task_id) REFERENCES public.tasks(id);
ALTER TABLE ONLY public.credentials
    ADD CONSTRAINT credentials_space_id_fkey FOREIGN KEY (space_id) REFERENCES public.spaces(id);
ALTER TABLE ONLY public.dependencies
    ADD CONSTRAINT dependencies_blocker_id_fkey FOREIGN KEY (blocker_id) REFERENCES public.tasks(id);
ALTER TABLE ONLY public.dependencies
    ADD CONSTRAINT dependencies_stage_exists FOREIGN KEY (from_stage_id) REFERENCES public.stages(id);
ALTER TABLE ONLY public.dependencies
    ADD CONSTRAINT dependencies_task_id_fkey FOREIGN KEY (task_id) REFERENCES public.tasks(id);
ALTER TABLE ONLY public.github_connections
    ADD CONSTRAINT github_connections_space_id_fkey FOREIGN KEY (space_id) REFERENCES public.spaces(id);
ALTER TABLE ONLY public.github_connections
    ADD CONSTRAINT github_connections_workflow_id_fkey FOREIGN KEY (workflow_id) REFERENCES public.workflows(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.github_links
    ADD CONSTRAINT github_links_task_id_fkey FOREIGN KEY (task_id) REFERENCES public.tasks(id);
ALTER TABLE ONLY public.github_skips
    ADD CONSTRAINT github_skips_workflow_id_fkey FOREIGN KEY (workflow_id) REFERENCES public.github_connections(workflow_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.images
    ADD CONSTRAINT images_space_id_fkey FOREIGN KEY (space_id) REFERENCES public.spaces(id);
ALTER TABLE ONLY public.inbound_deliveries
    ADD CONSTRAINT inbound_deliveries_source_exists FOREIGN KEY (source_id) REFERENCES public.inbound_sources(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.inbound_matches
    ADD CONSTRAINT inbound_matches_delivery_id_fkey FOREIGN KEY (delivery_id) REFERENCES public.inbound_deliveries(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.inbound_matches
    ADD CONSTRAINT inbound_matches_task_id_fkey FOREIGN KEY (task_id) REFERENCES public.tasks(id);
ALTER TABLE ONLY public.inbound_rules
    ADD CONSTRAINT inbound_rules_pool_id_fkey FOREIGN KEY (pool_id) REFERENCES public.pools(id) ON DELETE SET NULL;
ALTER TABLE ONLY public.inbound_rules
    ADD CONSTRAINT inbound_rules_source_id_fkey FOREIGN KEY (source_id) REFERENCES public.inbound_sources(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.inbound_rules
    ADD CONSTRAINT inbound_rules_space_id_fkey FOREIGN KEY (space_id) REFERENCES public.spaces(id);
ALTER TABLE ONLY public.inbound_sources
    ADD CONSTRAINT inbound_sources_space_id_fkey FOREIGN KEY (space_id) REFERENCES public.spaces(id);
ALTER TABLE ONLY public.lease_logs
    ADD CONSTRAINT lease_logs_lease_id_fkey FOREIGN KEY (lease_id) REFERENCES public.leases(id);
ALTER TABLE ONLY public.lease_pulses
    ADD CONSTRAINT lease_pulses_lease_id_fkey FOREIGN KEY (lease_id) REFERENCES public.leases(id);
ALTER TABLE ONLY public.lease_reports
    ADD CONSTRAINT lease_reports_lease_id_fkey FOREIGN KEY (lease_id) REFERENCES public.leases(id);
ALTER TABLE ONLY public.lease_secrets
    ADD CONSTRAINT lease_secrets_lease_id_fkey FOREIGN KEY (lease_id) REFERENCES public.leases(id);
ALTER TABLE ONLY public.lease_transcripts
    ADD CONSTRAINT lease_transcripts_lease_id_fkey FOREIGN KEY (lease_id) REFERENCES public.leases(id);
ALTER TABLE ONLY public.lease_usage
    ADD CONSTRAINT lease_usage_lease_id_fkey FOREIGN KEY (lease_id) REFERENCES public.leases(id);
ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_pool_exists FOREIGN KEY (pool_id) REFERENCES public.pools(id);
ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_space_id_fkey FOREIGN KEY (space_id) REFERENCES public.spaces(id);
ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_task_id_fkey FOREIGN KEY (task_id) REFERENCES public.tasks(id);
ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_version_exists FOREIGN KEY (worker_version_id) REFERENCES public.worker_versions(id);
ALTER TABLE ONLY public.llm_providers
    ADD CONSTRAINT llm_providers_space_id_fkey FOREIGN KEY (space_id) REFERENCES public.spaces(id);
ALTER TABLE ONLY public.llm_token_holds
    ADD CONSTRAINT llm_token_holds_llm_token_id_fkey FOREIGN KEY (llm_token_id) REFERENCES public.llm_tokens(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.llm_tokens
    ADD CONSTRAINT llm_tokens_provider_exists FOREIGN KEY (provider_id) REFERENCES public.llm_providers(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_space_id_fkey FOREIGN KEY (space_id) REFERENCES public.spaces(id);
ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id);
ALTER TABLE ONLY public.passwords
    ADD CONSTRAINT passwords_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id);
ALTER TABLE ONLY public.pool_losses
    ADD CONSTRAINT pool_losses_pool_id_fkey FOREIGN KEY (pool_id) REFERENCES public.pools(id);
ALTER TABLE ONLY public.pool_losses
    ADD CONSTRAINT pool_losses_task_id_fkey FOREIGN KEY (task_id) REFERENCES public.tasks(id);
ALTER TABLE ONLY public.pools
    ADD CONSTRAINT pools_required_check_exists FOREIGN KEY (space_id, requires_check) REFERENCES public.checks(space_id, code);
ALTER TABLE ONLY public.pools
    ADD CONSTRAINT pools_space_id_fkey FOREIGN KEY (space_id) REFERENCES public.spaces(id);
ALTER TABLE ONLY public.pools
    ADD CONSTRAINT pools_version_exists FOREIGN KEY (worker_version_id) REFERENCES public.worker_versions(id);
ALTER TABLE ONLY public.questions
    ADD CONSTRAINT questions_lease_id_fkey FOREIGN KEY (lease_id) REFERENCES public.leases(id);
ALTER TABLE ONLY public.questions
    ADD CONSTRAINT questions_task_id_fkey FOREIGN KEY (task_id) REFERENCES public.tasks(id);
ALTER TABLE ONLY public.repositories
    ADD CONSTRAINT repositories_workflow_id_fkey FOREIGN KEY (workflow_id) REFERENCES public.workflows(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.rescues
    ADD CONSTRAINT rescues_lease_id_fkey FOREIGN KEY (lease_id) REFERENCES public.leases(id);
ALTER TABLE ONLY public.rescues
    ADD CONSTRAINT rescues_task_id_fkey FOREIGN KEY (task_id) REFERENCES public.tasks(id);
ALTER TABLE ONLY public.scheduled_rules
    ADD CONSTRAINT scheduled_rules_last_task_id_fkey FOREIGN KEY (last_task_id) REFERENCES public.tasks(id);
ALTER TABLE ONLY public.scheduled_rules
    ADD CONSTRAINT scheduled_rules_pool_id_fkey FOREIGN KEY (pool_id) REFERENCES public.pools(id) ON DELETE SET NULL;
ALTER TABLE ONLY public.scheduled_rules
    ADD CONSTRAINT scheduled_rules_space_id_fkey FOREIGN KEY (space_id) REFERENCES public.spaces(id);
ALTER TABLE ONLY public.sign_in_links
    ADD CONSTRAINT sign_in_links_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id);
ALTER TABLE ONLY public.sign_ins
    ADD CONSTRAINT sign_ins_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id);
ALTER TABLE ONLY public.stage_entries
    ADD CONSTRAINT stage_entries_task_id_fkey FOREIGN KEY (task_id) REFERENCES public.tasks(id);
ALTER TABLE ONLY public.stage_rules
    ADD CONSTRAINT stage_rules_check_exists FOREIGN KEY (space_id, check_code) REFERENCES public.checks(space_id, code);
ALTER TABLE ONLY public.stage_rules
    ADD CONSTRAINT stage_rules_destination_exists FOREIGN KEY (to_stage_id) REFERENCES public.stages(id);
ALTER TABLE ONLY public.stage_rules
    ADD CONSTRAINT stage_rules_pool_exists FOREIGN KEY (pool_id) REFERENCES public.pools(id);
ALTER TABLE ONLY public.stage_rules
    ADD CONSTRAINT stage_rules_space_id_fkey FOREIGN KEY (space_id) REFERENCES public.spaces(id);
ALTER TABLE ONLY public.stage_rules
    ADD CONSTRAINT stage_rules_stage_id_fkey FOREIGN KEY (stage_id) REFERENCES public.stages(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.stages
    ADD CONSTRAINT stages_space_id_fkey FOREIGN KEY (space_id) REFERENCES public.spaces(id);
ALTER TABLE ONLY public.stages
    ADD CONSTRAINT stages_workflow_id_fkey FOREIGN KEY (workflow_id) REFERENCES public.workflows(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.task_branches
    ADD CONSTRAINT task_branches_task_id_fkey FOREIGN KEY (task_id) REFERENCES public.tasks(id);
ALTER TABLE ONLY public.task_texts
    ADD CONSTRAINT task_texts_task_id_fkey FOREIGN KEY (task_id) REFERENCES public.tasks(id);
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_origin_task_id_fkey FOREIGN KEY (origin_task_id) REFERENCES public.tasks(id);
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_parent_id_fkey FOREIGN KEY (parent_id) REFERENCES public.tasks(id);
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_space_id_fkey FOREIGN KEY (space_id) REFERENCES public.spaces(id);
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_stage_exists FOREIGN KEY (stage_id) REFERENCES public.stages(id);
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_workflow_exists FOREIGN KEY (workflow_id) REFERENCES public.workflows(id);
ALTER TABLE ONLY public.timeline_entries
    ADD CONSTRAINT timeline_entries_task_id_fkey FOREIGN KEY (task_id) REFERENCES public.tasks(id);
ALTER TABLE ONLY public.webhook_deliveries
    ADD CONSTRAINT webhook_deliveries_webhook_id_fkey FOREIGN KEY (webhook_id) REFERENCES public.webhooks(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_space_id_fkey FOREIGN KEY (space_id) REFERENCES public.spaces(id);
ALTER TABLE ONLY public.wip_constraints
    ADD CONSTRAINT wip_constraints_space_id_fkey FOREIGN KEY (space_id) REFERENCES public.spaces(id);
ALTER TABLE ONLY public.wip_constraints
    ADD CONSTRAINT wip_constraints_workflow_id_fkey FOREIGN KEY (workflow_id) REFERENCES public.workflows(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.worker_versions
    ADD CONSTRAINT worker_versions_forked_from_id_fkey FOREIGN KEY (forked_from_id) REFERENCES public.worker_versions(id) ON DELETE SET NULL;
ALTER TABLE ONLY public.worker_versions
    ADD CONSTRAINT worker_versions_space_id_fkey FOREIGN KEY (space_id) REFERENCES public.spaces(id);
ALTER TABLE ONLY public.worker_versions
    ADD CONSTRAINT worker_versions_worker_id_fkey FOREIGN KEY (worker_id) REFERENCES public.workers(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT workers_space_id_fkey FOREIGN KEY (space_id) REFERENCES public.spaces(id);
ALTER TABLE ONLY public.workflows
    ADD CONSTRAINT workflows_space_id_fkey FOREIGN KEY (space_id) REFERENCES public.spaces(id);
