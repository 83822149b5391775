"""A stock Django site. Run as a program, with a database file, a port, and a name and password for the admin.

With a seed in hex as well, the admin needs one-time codes.
"""

import secrets
import sys
from datetime import UTC, datetime

import django
from django.conf import settings
from django.core.management import call_command

urlpatterns = []

ACCOUNTS = {
    "recent": {"last_login": datetime(2026, 12, 20, tzinfo=UTC)},
    "dormant-1": {"last_login": datetime(2025, 1, 5, tzinfo=UTC), "email": "dormant-1@example.org"},
    "dormant-2": {"date_joined": datetime(2024, 3, 1, tzinfo=UTC)},
    "dormant-staff": {"last_login": datetime(2025, 1, 5, tzinfo=UTC), "is_staff": True},
}


def main(database, port, user, password, seed=None):
    contrib = "django.contrib"
    processors = ["django.template.context_processors.request", f"{contrib}.auth.context_processors.auth"]
    settings.configure(
        SECRET_KEY=secrets.token_hex(),
        ALLOWED_HOSTS=["127.0.0.1"],
        ROOT_URLCONF=__name__,
        STATIC_URL="/static/",
        PASSWORD_HASHERS=[f"{contrib}.auth.hashers.MD5PasswordHasher"],  # The default takes a second.
        SESSION_EXPIRE_AT_BROWSER_CLOSE=True,
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": database}},
        INSTALLED_APPS=[
            f"{contrib}.{app}" for app in ("admin", "auth", "contenttypes", "sessions", "messages", "staticfiles")
        ]
        + (["django_otp", "django_otp.plugins.otp_totp"] if seed else []),
        MIDDLEWARE=[
            f"{contrib}.sessions.middleware.SessionMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
            f"{contrib}.auth.middleware.AuthenticationMiddleware",
            f"{contrib}.messages.middleware.MessageMiddleware",
            *(["django_otp.middleware.OTPMiddleware"] if seed else []),
        ],
        TEMPLATES=[
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "APP_DIRS": True,
                "OPTIONS": {"context_processors": [*processors, f"{contrib}.messages.context_processors.messages"]},
            }
        ],
    )
    django.setup()
    from django.contrib import admin
    from django.contrib.auth.models import User
    from django.urls import path

    admin.site.get_model_admin(User).list_per_page = 20
    if seed:
        from django_otp.admin import OTPAdminSite

        admin.site.__class__ = OTPAdminSite
    urlpatterns.append(path("admin/", admin.site.urls))
    call_command("migrate", verbosity=0)
    superuser = User.objects.create_superuser(user, password=password)
    if seed:
        superuser.totpdevice_set.create(name="Phone", key=seed)
    for name, fields in ACCOUNTS.items():
        User.objects.create_user(name, **fields)
    call_command("runserver", f"127.0.0.1:{port}", use_reloader=False, insecure_serving=True, skip_checks=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
