from typing import Any

from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError, CommandParser

from portal.accounts import people


class Command(BaseCommand):
    help = "Lets a person sign in again, for when no admin can."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", help="the user name")
        parser.add_argument(
            "--reset",
            action="store_true",
            help="also forget their password, authenticator app and single sign-on, and print a link to set a password",
        )

    def handle(self, *args: Any, name: str, reset: bool, **options: Any) -> None:
        user = User.objects.filter(username__iexact=name).first()
        if user is None:
            raise CommandError(f"Nobody has the user name “{name}”.")
        if not user.is_active:
            raise CommandError(f"{user} is deactivated. An admin can change that in /admin/.")
        people.unlock(user)
        self.stdout.write(f"{user} is unlocked.")
        if reset:
            people.reset_sign_in(user, by="the command line")
            self.stdout.write(f"This link sets a password. {people.link_terms()}:\n{people.password_link(user)}")
