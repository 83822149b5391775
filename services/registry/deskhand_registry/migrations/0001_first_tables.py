"""The first tables."""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "registry_packages",
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("version", sa.String(), nullable=False),
        sa.Column("archive", sa.LargeBinary(), nullable=False),
        sa.Column("stored_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("digest"),
    )
    publishers = op.create_table(
        "registry_publishers",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("token_hash", sa.String(), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name"),
        sa.UniqueConstraint("token_hash"),
    )
    catalogue = op.create_table(
        "registry_catalogue",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("revision", sa.String(), nullable=False),
        sa.Column("changed_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "registry_slugs",
        sa.Column("slug", sa.String(), nullable=False),
        sa.Column("publisher_id", sa.String(), nullable=False),
        sa.Column("names", sa.Text(), nullable=False),
        sa.Column("unpublished_through", sa.String(), nullable=False),
        sa.Column("listed_id", sa.String(), nullable=True),
        sa.Column("downloads", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["publisher_id"], ["registry_publishers.id"]),
        sa.PrimaryKeyConstraint("slug"),
    )
    op.create_index("ix_registry_slugs_publisher_id", "registry_slugs", ["publisher_id"])
    op.create_table(
        "registry_submissions",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("publisher_id", sa.String(), nullable=False),
        sa.Column("slug", sa.String(), nullable=False),
        sa.Column("version", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("type", sa.String(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("report", sa.Text(), nullable=False),
        sa.Column("submitted_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("decided_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("digest", sa.String(), nullable=True),
        sa.Column("entry_json", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(["digest"], ["registry_packages.digest"]),
        sa.ForeignKeyConstraint(["publisher_id"], ["registry_publishers.id"]),
        sa.PrimaryKeyConstraint("id"),
    )
    for column in ("publisher_id", "slug", "status"):
        op.create_index(f"ix_registry_submissions_{column}", "registry_submissions", [column])
    stores = op.create_table(
        "registry_stores",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("url", sa.String(), nullable=True),
        sa.Column("sealed_token", sa.String(), nullable=True),
        sa.Column("etag", sa.String(), nullable=True),
        sa.Column("takedowns", sa.Text(), nullable=False),
        sa.Column("problem", sa.Text(), nullable=True),
        sa.Column("failed_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name"),
        sa.UniqueConstraint("url"),
    )
    op.create_table(
        "registry_offers",
        sa.Column("store_id", sa.String(), nullable=False),
        sa.Column("slug", sa.String(), nullable=False),
        sa.Column("entry", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.String(), nullable=False),
        sa.Column("type", sa.String(), nullable=False),
        sa.Column("category", sa.String(), nullable=False),
        sa.Column("names", sa.Text(), nullable=False),
        sa.Column("words", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["store_id"], ["registry_stores.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("store_id", "slug"),
    )
    now = datetime.now(UTC)
    op.bulk_insert(publishers, [{"id": "owner", "name": "owner", "token_hash": None, "created_at": now}])
    op.bulk_insert(catalogue, [{"id": 1, "revision": "empty", "changed_at": now}])
    op.bulk_insert(stores, [{"id": "own", "name": "This Deskhand", "takedowns": "[]"}])
