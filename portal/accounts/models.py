from django.db import models


class CacheEntry(models.Model):
    """The table of Django's database cache, where allauth counts failed sign-ins and notes used codes.

    In PostgreSQL, every web host sees the same counts, with or without Redis. As a model, `migrate` creates it.
    """

    cache_key = models.CharField(max_length=255, primary_key=True)
    value = models.TextField()
    expires = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.cache_key
