"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "runner_audit",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("actor", sa.String(), nullable=False),
        sa.Column("token_id", sa.String(), nullable=True),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("action", sa.String(), nullable=False),
        sa.Column("target_id", sa.String(), nullable=True),
        sa.Column("subject_id", sa.String(), nullable=True),
        sa.Column("subject", sa.String(), nullable=True),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.Column("outcome", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_runner_audit_at", "runner_audit", ["at"])
    op.create_index("ix_runner_audit_subject", "runner_audit", ["subject_id", "id"])
    op.create_table(
        "runner_preferences",
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("sealed_value", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "runner_receipts",
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("fingerprint", sa.String(), nullable=False),
        sa.Column("made_id", sa.String(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_index("ix_runner_receipts_at", "runner_receipts", ["at"])
    op.create_table(
        "runner_schedule_updates",
        sa.Column("target", sa.String(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("schedules", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("target", "revision"),
    )
    op.create_table(
        "runner_spending",
        sa.Column("digital_human_id", sa.String(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("team_id", sa.String(), nullable=False),
        sa.Column("model", sa.String(), nullable=False),
        sa.Column("usage", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("digital_human_id", "day", "team_id", "model"),
    )
    op.create_index("ix_runner_spending_day", "runner_spending", ["day"])
    op.create_table(
        "runner_tallies",
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("subject_id", sa.String(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("runs", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("day", "subject_id", "status"),
    )
    op.create_table(
        "runner_tokens",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("hash", sa.String(), nullable=False),
        sa.Column("scopes", sa.Text(), nullable=False),
        sa.Column("tied_to", sa.String(), nullable=True),
        sa.Column("parent_id", sa.String(), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("last_used_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(["parent_id"], ["runner_tokens.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("hash"),
    )
    op.create_table(
        "runner_workspaces",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name"),
    )
    op.create_table(
        "runner_teams",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("workspace_id", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("goal", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("lead_id", sa.String(), nullable=False),
        sa.Column("is_kept", sa.Boolean(), nullable=False),
        sa.Column("mode", sa.String(), nullable=False),
        sa.Column("escalation", sa.String(), nullable=False),
        sa.Column("scheduled", sa.Boolean(), nullable=False),
        sa.Column("schedule", sa.Text(), nullable=False),
        sa.Column("schedule_revision", sa.BigInteger(), nullable=False),
        sa.Column("budget", sa.Text(), nullable=False),
        sa.Column("deadline_hours", sa.Float(), nullable=False),
        sa.Column("is_joined", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["workspace_id"], ["runner_workspaces.id"]),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_runner_teams_workspace_id", "runner_teams", ["workspace_id"])
    op.create_table(
        "runner_digital_humans",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("workspace_id", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("team_id", sa.String(), nullable=True),
        sa.Column("conversation_id", sa.String(), nullable=True),
        sa.Column("is_listed", sa.Boolean(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("spec", sa.Text(), nullable=False),
        sa.Column("skills", sa.Text(), nullable=False),
        sa.Column("scripts", sa.Text(), nullable=False),
        sa.Column("warnings", sa.Text(), nullable=False),
        sa.Column("provenance", sa.Text(), nullable=True),
        sa.Column("earlier", sa.Text(), nullable=True),
        sa.Column("news", sa.Text(), nullable=False),
        sa.Column("sealed_config", sa.String(), nullable=False),
        sa.Column("sealed_model", sa.String(), nullable=True),
        sa.Column("decider", sa.String(), nullable=True),
        sa.Column("deadline_minutes", sa.Float(), nullable=True),
        sa.Column("login_profile", sa.String(), nullable=False),
        sa.Column("schedules", sa.Text(), nullable=True),
        sa.Column("schedule_revision", sa.BigInteger(), nullable=False),
        sa.Column("mode", sa.String(), nullable=False),
        sa.Column("policy", sa.Text(), nullable=False),
        sa.Column("allowed_origins", sa.Text(), nullable=False),
        sa.Column("sign_in", sa.Text(), nullable=False),
        sa.Column("sign_in_to_confirm", sa.Text(), nullable=False),
        sa.Column("budget", sa.Text(), nullable=False),
        sa.Column("secret_settings", sa.Text(), nullable=False),
        sa.Column("tools_off", sa.Text(), nullable=False),
        sa.Column("sealed_grants", sa.String(), nullable=True),
        sa.Column("folders", sa.Text(), nullable=False),
        sa.Column("notify", sa.Text(), nullable=True),
        sa.Column("paused", sa.Boolean(), nullable=False),
        sa.Column("paused_reason", sa.Text(), nullable=True),
        sa.Column("failures_in_a_row", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["team_id"], ["runner_teams.id"]),
        sa.ForeignKeyConstraint(["workspace_id"], ["runner_workspaces.id"]),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_runner_digital_humans_team_id", "runner_digital_humans", ["team_id"])
    op.create_index("ix_runner_digital_humans_workspace_id", "runner_digital_humans", ["workspace_id"])
    op.create_index("ix_runner_digital_humans_conversation_id", "runner_digital_humans", ["conversation_id"])
    op.create_table(
        "runner_conversations",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("speaker_id", sa.String(), nullable=False),
        sa.Column("about_run_id", sa.String(), nullable=True),
        sa.Column("operate", sa.Boolean(), nullable=False),
        sa.Column("streams", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["speaker_id"], ["runner_digital_humans.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_runner_conversations_speaker_id", "runner_conversations", ["speaker_id"])
    op.create_table(
        "runner_conversation_messages",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("conversation_id", sa.String(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("author", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=True),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("run_id", sa.String(), nullable=True),
        sa.Column("recording", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["conversation_id"], ["runner_conversations.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_runner_conversation_messages_newest", "runner_conversation_messages", ["conversation_id", "id"])
    op.create_index("ix_runner_conversation_messages_run_id", "runner_conversation_messages", ["run_id"])
    op.create_table(
        "runner_proposals",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("action", sa.String(), nullable=False),
        sa.Column("target_id", sa.String(), nullable=True),
        sa.Column("plan", sa.Text(), nullable=False),
        sa.Column("effect", sa.Text(), nullable=False),
        sa.Column("proposer", sa.Text(), nullable=False),
        sa.Column("conversation_id", sa.String(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["conversation_id"], ["runner_conversations.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_runner_proposals_conversation_id", "runner_proposals", ["conversation_id"])
    op.create_index("ix_runner_proposals_status", "runner_proposals", ["status"])
    op.create_table(
        "runner_team_runs",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("team_id", sa.String(), nullable=False),
        sa.Column("lead_id", sa.String(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("report", sa.Text(), nullable=False),
        sa.Column("trigger", sa.Text(), nullable=False),
        sa.Column("usage", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("ended_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("skipped_ticks", sa.Integer(), nullable=False),
        sa.Column("limits", sa.Text(), nullable=False),
        sa.Column("deadline_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("messages_sent", sa.Integer(), nullable=False),
        sa.Column("was_nudged", sa.Boolean(), nullable=False),
        sa.Column("ending", sa.Text(), nullable=True),
        sa.Column("conversation_id", sa.String(), nullable=True),
        sa.Column("has_held_work", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["conversation_id"], ["runner_conversations.id"], ondelete="SET NULL"),
        sa.ForeignKeyConstraint(["team_id"], ["runner_teams.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_runner_team_runs_conversation_id", "runner_team_runs", ["conversation_id"])
    op.create_index("ix_runner_team_runs_newest", "runner_team_runs", ["team_id", "id"])
    op.create_index("ix_runner_team_runs_status", "runner_team_runs", ["status"])
    op.create_table(
        "runner_checks",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("check", sa.Text(), nullable=False),
        sa.Column("schedule_revision", sa.BigInteger(), nullable=False),
        sa.Column("last_due_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("chain", sa.Integer(), nullable=False),
        sa.Column("is_active", sa.Boolean(), nullable=False),
        sa.Column("is_forbidden", sa.Boolean(), nullable=False),
        sa.Column("through", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runner_team_runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_runner_checks_run_id", "runner_checks", ["run_id"])
    op.create_table(
        "runner_deleted_parts",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("seat", sa.Text(), nullable=False),
        sa.Column("writes", sa.Text(), nullable=False),
        sa.Column("account", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runner_team_runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_runner_deleted_parts_run_id", "runner_deleted_parts", ["run_id"])
    op.create_table(
        "runner_members",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("team_id", sa.String(), nullable=False),
        sa.Column("digital_human_id", sa.String(), nullable=True),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("duty", sa.Text(), nullable=False),
        sa.Column("reports_to", sa.String(), nullable=True),
        sa.Column("accepts_checks", sa.Boolean(), nullable=False),
        sa.Column("others_may", sa.String(), nullable=False),
        sa.Column("peer_id", sa.String(), nullable=True),
        sa.Column("computer", sa.String(), nullable=True),
        sa.Column("is_online", sa.Boolean(), nullable=False),
        sa.Column("suggested_duty", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["digital_human_id"], ["runner_digital_humans.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["team_id"], ["runner_teams.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_runner_members_digital_human_id", "runner_members", ["digital_human_id"])
    op.create_index("ix_runner_members_team_id", "runner_members", ["team_id"])
    op.create_table(
        "runner_memories",
        sa.Column("digital_human_id", sa.String(), nullable=False),
        sa.Column("memory", sa.Text(), nullable=False),
        sa.Column("provisional", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["digital_human_id"], ["runner_digital_humans.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("digital_human_id"),
    )
    op.create_table(
        "runner_messages",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("sender_id", sa.String(), nullable=True),
        sa.Column("sender", sa.String(), nullable=True),
        sa.Column("recipient_id", sa.String(), nullable=True),
        sa.Column("recipient", sa.String(), nullable=True),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("chain", sa.Integer(), nullable=False),
        sa.Column("check_id", sa.String(), nullable=True),
        sa.Column("delivered_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("through", sa.Text(), nullable=False),
        sa.Column("id_at_the_host", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(["run_id"], ["runner_team_runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_runner_messages_inbox", "runner_messages", ["run_id", "recipient_id", "delivered_at", "id"])
    op.create_index("ix_runner_messages_newest", "runner_messages", ["run_id", "id"])
    op.create_table(
        "runner_outputs",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("output", sa.Text(), nullable=False),
        sa.Column("through", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runner_team_runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_runner_outputs_run_id", "runner_outputs", ["run_id"])
    op.create_table(
        "runner_runs",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("digital_human_id", sa.String(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("report", sa.Text(), nullable=False),
        sa.Column("trigger", sa.Text(), nullable=False),
        sa.Column("usage", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("ended_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("mode", sa.String(), nullable=True),
        sa.Column("has_actions", sa.Boolean(), nullable=False),
        sa.Column("blocked_origins", sa.Text(), nullable=False),
        sa.Column("has_staged_memory", sa.Boolean(), nullable=False),
        sa.Column("is_settled", sa.Boolean(), nullable=False),
        sa.Column("stretch", sa.Integer(), nullable=False),
        sa.Column("takings", sa.Integer(), nullable=False),
        sa.Column("event_count", sa.Integer(), nullable=False),
        sa.Column("skipped_ticks", sa.Integer(), nullable=False),
        sa.Column("reserved", sa.Text(), nullable=True),
        sa.Column("team_run_id", sa.String(), nullable=True),
        sa.Column("member_id", sa.String(), nullable=True),
        sa.Column("member", sa.String(), nullable=True),
        sa.Column("needs_mail", sa.Boolean(), nullable=False),
        sa.Column("owes_reply", sa.Boolean(), nullable=False),
        sa.Column("chain", sa.Integer(), nullable=False),
        sa.Column("seconds_before_turn", sa.Float(), nullable=False),
        sa.Column("conversation_id", sa.String(), nullable=True),
        sa.Column("draft", sa.Text(), nullable=False),
        sa.Column("through", sa.Text(), nullable=False),
        sa.Column("has_steps", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["conversation_id"], ["runner_conversations.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["digital_human_id"], ["runner_digital_humans.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["team_run_id"], ["runner_team_runs.id"], ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_runner_runs_by_status", "runner_runs", ["digital_human_id", "status", "id"])
    op.create_index("ix_runner_runs_is_settled", "runner_runs", ["is_settled"])
    op.create_index("ix_runner_runs_conversation_id", "runner_runs", ["conversation_id"])
    op.create_index("ix_runner_runs_newest", "runner_runs", ["digital_human_id", "id"])
    op.create_index("ix_runner_runs_status", "runner_runs", ["status"])
    op.create_index("ix_runner_runs_team_run_id", "runner_runs", ["team_run_id"])
    op.create_table(
        "runner_tasks",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("task", sa.Text(), nullable=False),
        sa.Column("through", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runner_team_runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_runner_tasks_run_id", "runner_tasks", ["run_id"])
    op.create_table(
        "runner_team_files",
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runner_team_runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "digest"),
    )
    op.create_table(
        "runner_writes",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("digital_human_id", sa.String(), nullable=False),
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("write", sa.Text(), nullable=False),
        sa.Column("is_action", sa.Boolean(), nullable=False),
        sa.Column("is_background", sa.Boolean(), nullable=False),
        sa.Column("has_requests", sa.Boolean(), nullable=False),
        sa.Column("blocks", sa.Boolean(), nullable=False),
        sa.Column("claim", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(["digital_human_id"], ["runner_digital_humans.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("claim"),
    )
    op.create_index("ix_runner_writes_blocking", "runner_writes", ["digital_human_id", "blocks", "claim"])
    op.create_index("ix_runner_writes_ledger", "runner_writes", ["digital_human_id", "is_background", "id"])
    op.create_index("ix_runner_writes_newest", "runner_writes", ["digital_human_id", "is_action", "id"])
    op.create_index("ix_runner_writes_run_id", "runner_writes", ["run_id"])
    op.create_table(
        "runner_events",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("actor", sa.String(), nullable=False),
        sa.Column("event", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runner_runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_runner_events_run_id", "runner_events", ["run_id"])
    op.create_table(
        "runner_questions",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("digital_human_id", sa.String(), nullable=False),
        sa.Column("team_id", sa.String(), nullable=True),
        sa.Column("team_run_id", sa.String(), nullable=True),
        sa.Column("member", sa.String(), nullable=True),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("asked", sa.Text(), nullable=False),
        sa.Column("answer", sa.Text(), nullable=True),
        sa.Column("asked_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(["run_id"], ["runner_runs.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["team_run_id"], ["runner_team_runs.id"], ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_runner_questions_run_id", "runner_questions", ["run_id"])
    op.create_index("ix_runner_questions_status", "runner_questions", ["status"])
    op.create_index("ix_runner_questions_team_run_id", "runner_questions", ["team_run_id"])
    op.create_table(
        "runner_screenshots",
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("call_id", sa.String(), nullable=False),
        sa.Column("jpeg", sa.LargeBinary(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runner_runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "call_id"),
    )
    op.create_index("ix_runner_screenshots_at", "runner_screenshots", ["at"])
    op.create_table(
        "runner_setups",
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("setup", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runner_runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id"),
    )
    op.create_table(
        "runner_addons",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("workspace_id", sa.String(), nullable=False),
        sa.Column("type", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("version", sa.String(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("skill", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["workspace_id"], ["runner_workspaces.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_runner_addons_workspace_id", "runner_addons", ["workspace_id"])
    op.create_table(
        "runner_triggers",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("target_id", sa.String(), nullable=False),
        sa.Column("type", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("is_packaged", sa.Boolean(), nullable=False),
        sa.Column("own", sa.Text(), nullable=False),
        sa.Column("sealed_secret", sa.String(), nullable=False),
        sa.Column("is_secret_chosen", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_runner_triggers_target_id", "runner_triggers", ["target_id"])
    op.create_table(
        "runner_own_writes",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("target_id", sa.String(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("from_ns", sa.BigInteger(), nullable=False),
        sa.Column("to_ns", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_runner_own_writes_newest", "runner_own_writes", ["target_id", "to_ns"])
    op.create_table(
        "runner_channels",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("place", sa.String(), nullable=False),
        sa.Column("is_default", sa.Boolean(), nullable=False),
        sa.Column("sealed_address", sa.String(), nullable=False),
        sa.Column("sealed_secret", sa.String(), nullable=False),
        sa.UniqueConstraint("name"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "runner_notifications",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("subject_id", sa.String(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("path", sa.String(), nullable=False),
        sa.Column("is_read", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_runner_notifications_at", "runner_notifications", ["at"])
    op.create_index("ix_runner_notifications_is_read", "runner_notifications", ["is_read"])
    op.create_table(
        "runner_sendings",
        sa.Column("notification_id", sa.String(), nullable=False),
        sa.Column("channel_id", sa.String(), nullable=False),
        sa.Column("due_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("tries", sa.Integer(), nullable=False),
        sa.Column("problem", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["channel_id"], ["runner_channels.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["notification_id"], ["runner_notifications.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("notification_id", "channel_id"),
    )
    op.create_index("ix_runner_sendings_due_at", "runner_sendings", ["due_at"])
    op.create_table(
        "runner_hosts",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("team_id", sa.String(), nullable=True),
        sa.Column("url", sa.String(), nullable=False),
        sa.Column("team_id_there", sa.String(), nullable=False),
        sa.Column("sealed_credential", sa.String(), nullable=False),
        sa.Column("revision", sa.String(), nullable=False),
        sa.Column("problem", sa.Text(), nullable=True),
        sa.Column("ended_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("sent", sa.BigInteger(), nullable=False),
        sa.Column("taken", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["team_id"], ["runner_teams.id"], ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_runner_hosts_team_id", "runner_hosts", ["team_id"])
    op.create_table(
        "runner_invites",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("team_id", sa.String(), nullable=False),
        sa.Column("hash", sa.String(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["team_id"], ["runner_teams.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("hash"),
    )
    op.create_index("ix_runner_invites_team_id", "runner_invites", ["team_id"])
    op.create_table(
        "runner_peers",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("team_id", sa.String(), nullable=False),
        sa.Column("invite_id", sa.String(), nullable=False),
        sa.Column("hash", sa.String(), nullable=False),
        sa.Column("computer", sa.String(), nullable=False),
        sa.Column("joined_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("seen_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("is_online", sa.Boolean(), nullable=False),
        sa.Column("sent", sa.BigInteger(), nullable=False),
        sa.Column("taken", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["team_id"], ["runner_teams.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("hash"),
    )
    op.create_index("ix_runner_peers_team_id", "runner_peers", ["team_id"])
    op.create_table(
        "runner_deeds",
        sa.Column("host_id", sa.String(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("deed", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["host_id"], ["runner_hosts.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("host_id", "number"),
    )
    op.create_table(
        "runner_parcels",
        sa.Column("peer_id", sa.String(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("parcel", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["peer_id"], ["runner_peers.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("peer_id", "number"),
    )
    op.create_table(
        "runner_remote_seats",
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("member_id", sa.String(), nullable=False),
        sa.Column("member", sa.String(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("chain", sa.Integer(), nullable=False),
        sa.Column("deeds", sa.Integer(), nullable=False),
        sa.Column("has_held_work", sa.Boolean(), nullable=False),
        sa.Column("has_unresolved_writes", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runner_team_runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "member_id"),
    )
    op.create_table(
        "runner_wanted_files",
        sa.Column("peer_id", sa.String(), nullable=False),
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["peer_id"], ["runner_peers.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["run_id"], ["runner_team_runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("peer_id", "run_id", "digest"),
    )
    op.create_table(
        "runner_replicas",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("beats", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_runner_runs_by_age", "runner_runs", ["has_steps", "ended_at"])
    op.execute("INSERT INTO runner_workspaces (id, name) VALUES ('default', 'default')")
