from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount, SocialApp, SocialToken
from django.contrib import admin

# allauth's own pages would show secrets, and let one person's sign-in be linked to another's account.
admin.site.unregister([Authenticator, EmailAddress, SocialAccount, SocialApp, SocialToken])
