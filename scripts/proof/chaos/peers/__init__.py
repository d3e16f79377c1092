"""Celery and DBOS on the same job, each as its own manual teaches."""
