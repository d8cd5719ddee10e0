"""Weblate's example settings, for a site that runs in one process and keeps everything in one folder."""

import os

from weblate.settings_example import *  # noqa: F403

_WORK = os.environ["WEBLATE_WORK"]

DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.postgresql",
        "HOST": f"{_WORK}/postgres",
        "NAME": "postgres",
        "USER": "weblate",
    }
}
CACHES = {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}}
DATA_DIR = f"{_WORK}/data"
CACHE_DIR = f"{DATA_DIR}/cache"
SECRET_KEY = "for this check only"
SITE_DOMAIN = "localhost"
ENABLE_AVATARS = False
CELERY_TASK_ALWAYS_EAGER = True
CELERY_BROKER_URL = "memory://"
CELERY_RESULT_BACKEND = None
LOGGING = {"version": 1}
