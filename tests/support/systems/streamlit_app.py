"""A Streamlit app in which expense claims are approved. streamlit.py runs it."""

import os
import sqlite3
from contextlib import closing

import streamlit as st


def query(sql, *values):
    with closing(sqlite3.connect("claims.db", timeout=30)) as database, database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(sql, values)]


def approve():
    claim, note = st.session_state.claim, st.session_state.note
    query("UPDATE claims SET status = 'approved' WHERE id = ?", claim)
    query("INSERT INTO approvals (claim, note) VALUES (?, ?)", claim, note)
    st.session_state.update(claim=None, note="", approved=claim)


def check_password():
    given = (st.session_state.user, st.session_state.password)
    st.session_state.is_signed_in = given == (os.environ["CLAIMS_USER"], os.environ["CLAIMS_PASSWORD"])


st.set_page_config(page_title="Expense claims")
# Streamlit cannot set a cookie, so a sign-in by the form lasts only as long as the page.
if st.context.cookies.get("claims_session") != os.environ["CLAIMS_SESSION"] and not st.session_state.get(
    "is_signed_in"
):
    with st.form("sign-in"):
        st.text_input("User", key="user")
        st.text_input("Password", key="password", type="password")
        st.form_submit_button("Sign in", on_click=check_password)
    st.stop()

st.title("Expense claims")
waiting = query("SELECT id, purpose, amount FROM claims WHERE status = 'waiting'")
names = {claim["id"]: f"Claim {claim['id']}: {claim['purpose']}" for claim in waiting}
st.dataframe(waiting, hide_index=True)
st.selectbox("Claim", names, index=None, format_func=names.get, key="claim")
st.text_input("Note", key="note")
st.button("Approve", on_click=approve, disabled=st.session_state.claim is None)
if "approved" in st.session_state:
    st.success(f"Claim {st.session_state.approved} is approved.")
