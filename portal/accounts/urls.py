"""Only the parts of allauth that Streetdesk uses. There is no route to sign up or to change one's e-mail address."""

from allauth.account import views as allauth
from allauth.mfa.base import views as mfa
from allauth.mfa.totp import views as totp
from csp.decorators import csp_update
from django.urls import include, path, re_path
from django.views.generic import RedirectView

from portal.accounts import single_sign_on, views
from recovery.authority import web

to_account = RedirectView.as_view(pattern_name="account")
with_inline_qr_code = csp_update({"img-src": ["'self'", "data:"]})

urlpatterns = [
    path("", views.account, name="account"),
    path("tokens/new/", views.issue_token, name="issue-token"),
    path("tokens/<int:token_id>/revoke/", views.revoke_token, name="revoke-token"),
    path("organization/", web.switch_organization, name="switch-organization"),
    path("login/", views.Login.as_view(), name="account_login"),
    path("logout/", allauth.logout, name="account_logout"),
    path("inactive/", allauth.account_inactive, name="account_inactive"),
    path("reauthenticate/", allauth.reauthenticate, name="account_reauthenticate"),
    path("password/change/", allauth.password_change, name="account_change_password"),
    path("password/set/", to_account, name="account_set_password"),  # where allauth sends those who have none
    path("password/reset/", views.ResetPassword.as_view(), name="account_reset_password"),
    path("password/reset/done/", allauth.password_reset_done, name="account_reset_password_done"),
    path("password/reset/key/done/", allauth.password_reset_from_key_done, name="account_reset_password_from_key_done"),
    re_path(
        r"^password/reset/key/(?P<uidb36>[0-9A-Za-z]+)-(?P<key>.+)/$",
        allauth.password_reset_from_key,
        name="account_reset_password_from_key",
    ),
    path("2fa/", to_account, name="mfa_index"),
    path("2fa/authenticate/", mfa.authenticate, name="mfa_authenticate"),
    path("2fa/reauthenticate/", mfa.reauthenticate, name="mfa_reauthenticate"),
    path("2fa/totp/activate/", with_inline_qr_code(totp.activate_totp), name="mfa_activate_totp"),
    path("2fa/totp/deactivate/", totp.deactivate_totp, name="mfa_deactivate_totp"),
    path("2fa/recovery-codes/", include("allauth.mfa.recovery_codes.urls")),
    path("oidc/<slug:provider_id>/login/", single_sign_on.start, name="openid_connect_login"),
    path("oidc/<slug:provider_id>/login/callback/", single_sign_on.finish, name="openid_connect_callback"),
]
