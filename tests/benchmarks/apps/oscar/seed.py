"""Seeds the shop's database on import."""

import os
from decimal import Decimal

from django.contrib.auth.models import Group, Permission, User
from django.contrib.flatpages.models import FlatPage
from django.contrib.sites.models import Site
from django.db import transaction
from django.utils import timezone
from oscar.apps.address.models import Country, UserAddress
from oscar.apps.basket.models import Basket
from oscar.apps.catalogue.models import Category, Product, ProductClass
from oscar.apps.catalogue.reviews.models import ProductReview
from oscar.apps.checkout.calculators import OrderTotalCalculator
from oscar.apps.offer.models import Benefit, Condition, ConditionalOffer, Range
from oscar.apps.order.models import PaymentEventType, ShippingAddress
from oscar.apps.order.utils import OrderCreator
from oscar.apps.partner.models import Partner
from oscar.apps.partner.strategy import Default as DefaultStrategy
from oscar.apps.shipping.methods import Free as FreeShipping
from oscar.apps.voucher.models import Voucher

# Title, category, price. The UPC is 1001 plus the index.
PRODUCTS: list[tuple[str, str, str]] = [
    ("Brass compass", "Navigation", "45.00"),
    ("Brass compass case", "Navigation", "12.50"),
    ("Tide table", "Navigation", "6.00"),
    ("Sextant", "Navigation", "320.00"),
    ("Galley kettle", "Galley", "34.00"),
    ("Enamel mug", "Galley", "8.00"),
    ("Oilskin jacket", "Clothing", "110.00"),
    ("Wool cap", "Clothing", "15.00"),
    *[(f"Mooring line {length} m", "Rigging", f"{length * 2}.00") for length in range(5, 21)],
]
# Username, indexes in PRODUCTS, status. The order number is 100001 plus the index.
ORDERS: list[tuple[str, list[int], str]] = [
    ("mara", [0, 2], "Pending"),
    ("jonas", [3], "Being processed"),
    ("mara", [4], "Complete"),
    ("priya", [6, 7], "Pending"),
    ("jonas", [5], "Pending"),
]
ADDRESS: dict[str, str] = {"line1": "12 Quay Street", "line4": "Falmouth", "postcode": "TR11 3HH", "country_id": "GB"}


def create_users() -> None:
    password = os.environ["ADMIN_PASSWORD"]
    User.objects.create_superuser("admin", "admin@shop.test", password)
    for full_name in ["Mara Lind", "Jonas Weber", "Priya Nair", "Tom Okafor"]:
        first_name, last_name = full_name.split()
        username = first_name.lower()
        User.objects.create_user(username, f"{username}@shop.test", password, first_name=first_name, last_name=last_name)
    User.objects.filter(username="tom").update(is_staff=True)
    Group.objects.create(name="Managers").permissions.set(Permission.objects.filter(codename__endswith="_order"))
    Group.objects.create(name="Support")
    Country.objects.create(iso_3166_1_a2="GB", printable_name="United Kingdom", is_shipping_country=True)
    UserAddress.objects.create(user_id=1, first_name="Shop", last_name="Admin", **ADDRESS)


def create_products() -> list[Product]:
    product_class = ProductClass.objects.create(name="Equipment")
    partner = Partner.objects.create(name="Harbour Supplies")
    partner.users.add(User.objects.get(username="tom"))
    Partner.objects.create(name="Northern Ropes")
    products = []
    for upc, (title, category_name, price) in enumerate(PRODUCTS, 1001):
        product = Product.objects.create(title=title, upc=upc, product_class=product_class, is_public=title != "Tide table")
        product.categories.add(Category.objects.filter(name=category_name).first() or Category.add_root(name=category_name))
        product.stockrecords.create(partner=partner, partner_sku=f"SKU-{upc}", price=Decimal(price), num_in_stock=40)
        products.append(product)
    for product, title, status in [(products[0], "Points north", 1), (products[4], "Slow to boil", 0)]:
        ProductReview.objects.create(product=product, user_id=2, score=4, title=title, body=f"{title}.", status=status)
    return products


def create_basket(user: User, products: list[Product]) -> Basket:
    basket = Basket.objects.create(owner=user)
    basket.strategy = DefaultStrategy()
    for product in products:
        basket.add_product(product)
    return basket


def create_orders(products: list[Product]) -> None:
    for name in ["Paid", "Refunded"]:
        PaymentEventType.objects.create(name=name)
    for number, (username, indexes, status) in enumerate(ORDERS, 100001):
        user = User.objects.get(username=username)
        basket = create_basket(user, [products[index] for index in indexes])
        charge = FreeShipping().calculate(basket)
        OrderCreator().place_order(
            basket,
            OrderTotalCalculator().calculate(basket, charge),
            FreeShipping(),
            charge,
            user=user,
            shipping_address=ShippingAddress.objects.create(first_name=user.first_name, last_name=user.last_name, **ADDRESS),
            order_number=number,
            status=status,
        )
        basket.submit()
    create_basket(User.objects.get(username="admin"), [products[5]])


def create_promotions() -> None:
    all_products = Range.objects.create(name="All products", includes_all_products=True)
    terms = {
        "condition": Condition.objects.create(range=all_products, type=Condition.COUNT, value=10),
        "benefit": Benefit.objects.create(range=all_products, type=Benefit.PERCENTAGE, value=10),
    }
    ConditionalOffer.objects.create(name="Bulk discount", **terms)
    now = timezone.now().replace(second=0, microsecond=0)
    voucher = Voucher.objects.create(
        name="Spring sale", code="SPRING", start_datetime=now, end_datetime=now + timezone.timedelta(days=30)
    )
    voucher.offers.add(ConditionalOffer.objects.create(name="Spring offer", offer_type=ConditionalOffer.VOUCHER, **terms))
    FlatPage.objects.create(url="/about/", title="About us", content="<p>A ship chandler.</p>").sites.add(1)


with transaction.atomic():
    Site.objects.update(domain="shop.test", name="Chandlery")
    create_users()
    create_orders(create_products())
    create_promotions()
