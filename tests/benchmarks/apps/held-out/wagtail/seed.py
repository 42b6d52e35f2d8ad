"""Seeds the site's database on import."""

import os

from django.contrib.auth.models import Group, User
from django.core.files.base import ContentFile
from django.db import transaction
from wagtail.contrib.redirects.models import Redirect
from wagtail.documents.models import Document
from wagtail.models import Collection, Page, Site
from website.models import ArticlePage, Sponsor

# Username, first name, last name, group.
USERS: list[tuple[str, str, str, str]] = [
    ("mara", "Mara", "Lind", "Moderators"),
    ("jonas", "Jonas", "Weber", "Editors"),
    ("priya", "Priya", "Nair", "Editors"),
    ("tom", "Tom", "Okafor", "Volunteers"),
]
# The titles of each section's child pages.
SECTIONS: dict[str, list[str]] = {
    "Visit": ["Opening hours", "Tickets", "Group tickets", "Accessibility"],
    "Exhibitions": ["Lighthouses", "Whaling years", "Charts and maps"],
    "News": ["Summer programme", "Roof repairs", "New director appointed"],
}
DRAFT_TITLES: set[str] = {"Summer programme", "Charts and maps"}
# Name, tier, city. The list has two pages.
SPONSORS: list[tuple[str, str, str]] = [
    ("Anchor Bank", "Gold", "Bristol"),
    ("Anchor Bakery", "Bronze", "Bath"),
    ("Beacon Insurance", "Silver", "Cardiff"),
    ("Coastal Ferries", "Gold", "Plymouth"),
    *[(f"Marina Berth {number}", "Bronze", "Falmouth") for number in range(11, 28)],
    ("Northern Rope", "Silver", "Hull"),
    ("Tidewater Press", "Bronze", "Exeter"),
    ("Westport Shipping", "Gold", "Liverpool"),
]
REDIRECTS: dict[str, str] = {"/hours": "Opening hours", "/prices": "Tickets", "/whales": "Whaling years"}
# The titles of each collection's documents.
COLLECTIONS: dict[str, list[str]] = {
    "Press": ["Press kit", "Logo guidelines"],
    "Reports": ["Annual report 2024", "Annual report 2025"],
}


def create_page(parent: Page, title: str, owner: User) -> ArticlePage:
    page = parent.add_child(instance=ArticlePage(title=title, summary=f"About {title.lower()}.", owner=owner, live=False))
    revision = page.save_revision(user=owner)
    if title not in DRAFT_TITLES:
        revision.publish()
    page.refresh_from_db()
    return page


with transaction.atomic():
    admin = User.objects.create_superuser(
        "admin", "admin@example.test", os.environ["ADMIN_PASSWORD"], first_name="Site", last_name="Admin"
    )
    for username, first_name, last_name, group_name in USERS:
        user = User.objects.create_user(username, f"{username}@example.test", first_name=first_name, last_name=last_name)
        user.groups.add(Group.objects.get_or_create(name=group_name)[0])

    Page.objects.get(depth=2).delete()
    home = create_page(Page.objects.get(depth=1), "Home", admin)
    Site.objects.create(hostname="127.0.0.1", site_name="Harbour Museum", root_page=home, is_default_site=True)
    for section_title, titles in SECTIONS.items():
        section = create_page(home, section_title, admin)
        for title in titles:
            create_page(section, title, admin)

    Sponsor.objects.bulk_create(Sponsor(name=name, tier=tier, city=city) for name, tier, city in SPONSORS)
    for old_path, title in REDIRECTS.items():
        Redirect.add_redirect(old_path, Page.objects.get(title=title))
    for collection_name, titles in COLLECTIONS.items():
        collection = Collection.get_first_root_node().add_child(name=collection_name)
        for title in titles:
            Document.objects.create(title=title, collection=collection, file=ContentFile(title, name=f"{title}.txt"))
