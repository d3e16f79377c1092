"""`streetdesk doctor`: checks an installation from this host, and changes nothing."""

from collections.abc import Iterator

from portal.doctor import installation, providers, servers
from portal.doctor.findings import Finding, Level


def examine() -> Iterator[Finding]:
    yield from installation.configuration()
    yield from installation.files()
    yield from installation.mail()
    yield from installation.issuer()
    yield from servers.broker()
    database = list(servers.database())
    yield from database
    if database[0].level == Level.FAULT:  # every other check reads it
        return
    yield from servers.clocks()
    yield from servers.processes()
    yield from installation.fence()
    yield from installation.organizations()
    yield from installation.second_factor_keys()
    yield from providers.all_providers()
