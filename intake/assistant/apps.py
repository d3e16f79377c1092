from django.apps import AppConfig


class AssistantConfig(AppConfig):
    name = "intake.assistant"
    label = "suggestions"
    verbose_name = "Assistant"
