"""Fills the new fields from what release 0.1.0 recorded in events and evidence."""

from django.db import migrations

SUPERSEDED = """
    UPDATE recovery_operation SET superseded = true
    WHERE action = 'create' AND id IN (SELECT original_id FROM recovery_operation WHERE original_id IS NOT NULL)
"""
# The note of a confirmation ends with what the provider said of the number.
TYPED = """
    UPDATE recovery_operation operation SET number_check = CASE
        WHEN request_id = ANY(receipt_ids) OR note LIKE '%Checked with the service: % exists.' THEN 'ours'
        WHEN note LIKE '% exists. The service does not say which report it is for.' THEN 'exists'
        ELSE 'unchecked' END
    FROM recovery_event event
    WHERE event.operation_id = operation.id AND event.reason = 'confirmed_on_word'
      AND action = 'create' AND confirmed_by = 'reviewer' AND request_id <> ''
"""
# Not the old ones that nothing speaks against: a provider may have archived them.
TO_CHECK = """
    UPDATE recovery_operation SET number_check_at = now()
    WHERE number_check IN ('unchecked', 'exists')
      AND (receipt_ids <> '{}' OR (number_check = 'unchecked' AND settled_at > now() - interval '90 days'))
"""
# Some were false alarms, which left no trace. The next audit finds each again, or proves it absent.
MISSING = """
    UPDATE recovery_operation operation SET missing_as = 'unknowable'
    FROM recovery_evidence found
    WHERE found.operation_id = operation.id AND found.reason = 'missing_at_provider' AND confirmed_by = 'receipt'
      AND NOT EXISTS (
        SELECT FROM recovery_evidence later
        WHERE later.operation_id = operation.id AND later.outcome = 'receipt' AND later.created_at > found.created_at
      )
"""
# Of a typed number, that finding showed only that the number is wrong. A check settles it.
MISSING_TYPED = """
    UPDATE recovery_operation SET number_check = 'unchecked', number_check_at = now()
    WHERE number_check <> '' AND NOT request_id = ANY(receipt_ids)
      AND id IN (SELECT operation_id FROM recovery_evidence WHERE reason = 'missing_at_provider')
"""
# A worker reads each open case once, and notes whether its absence is proven.
CASES = "UPDATE recovery_operation SET next_action_at = now() WHERE state = 'needs_review' AND next_action_at IS NULL"


class Migration(migrations.Migration):
    dependencies = [("recovery", "0005_typed_numbers_and_phoning")]

    operations = [
        migrations.RunSQL([SUPERSEDED, TYPED, TO_CHECK, MISSING, MISSING_TYPED, CASES], migrations.RunSQL.noop)
    ]
