import pytest
from django.core.management import call_command

from tests.support.site import LiveDesk, Site
from tests.support.stack import Stack


@pytest.fixture(scope="package")
def shared_site(django_db_setup, django_db_blocker, sandbox_process, run_valkey, tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("scenarios"), run_valkey) as stack:
        yield Site(stack)
    with django_db_blocker.unblock():
        call_command("flush", interactive=False, verbosity=0)


@pytest.fixture
def transactional_db(django_db_blocker):
    """As pytest-django's, but the tables are emptied only after the last scenario, so the processes can stay up."""
    with django_db_blocker.unblock():
        yield


@pytest.fixture
def site(shared_site, transactional_db):
    shared_site.mend()
    yield shared_site
    shared_site.tidy()
    print(shared_site.stack.logs()[-20_000:])  # pytest shows this for a test that failed


@pytest.fixture
def desk(site, sandbox, time):
    return LiveDesk(site, sandbox, time)


@pytest.fixture
def other_desk(desk):
    """Another organization, on the same provider."""
    return LiveDesk(desk.site, desk.sandbox, desk.time, desk.provider_name)
