"""Real web systems that we did not write, on loopback. `scripts/install-systems` installs them."""

from tests.support.systems.django_admin import django_admin
from tests.support.systems.gitea import gitea
from tests.support.systems.running import NotInstalled
from tests.support.systems.streamlit import streamlit
from tests.support.systems.trac import trac
from tests.support.systems.vendure import vendure
from tests.support.systems.wordpress import wordpress

__all__ = ["NotInstalled", "django_admin", "gitea", "streamlit", "trac", "vendure", "wordpress"]
