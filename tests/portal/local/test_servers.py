import os

import psycopg
import pytest
from django.db import connection

from portal.local import valkey


@pytest.mark.django_db
def test_the_database_is_postgresql_18_and_knows_unicode():
    with connection.cursor() as cursor:
        cursor.execute("SELECT current_setting('server_version_num')::int / 10000, upper('stryd tŷ')")
        assert cursor.fetchone() == (18, "STRYD TŶ")


def test_the_database_needs_its_password():
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        psycopg.connect(os.environ["DATABASE_URL"], password="wrong")


def test_valkey_needs_its_password(own_valkey):
    assert valkey.answers(own_valkey.url)
    assert not valkey.answers("redis://" + own_valkey.url.partition("@")[2])


def test_a_valkey_of_ones_own_can_be_frozen_and_stopped(own_valkey):
    for interrupt, resume in [(own_valkey.freeze, own_valkey.thaw), (own_valkey.stop, own_valkey.start)]:
        interrupt()
        assert not valkey.answers(own_valkey.url)
        assert valkey.answers(os.environ["REDIS_URL"])
        resume()
        assert valkey.answers(own_valkey.url)
