"""Adds the sponsors to the admin's menu."""

from wagtail.snippets.models import register_snippet
from wagtail.snippets.views.snippets import SnippetViewSet

from website.models import Sponsor


@register_snippet
class SponsorViewSet(SnippetViewSet):
    model = Sponsor
    add_to_admin_menu = True
    list_display = ["name", "tier", "city"]
    list_filter = ["tier"]
