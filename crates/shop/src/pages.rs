//! The shop's HTML.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::{
    EMAIL, PASSWORD,
    catalog::{PRODUCTS, Product, format_price},
    customer::CustomerState,
};

pub(crate) const LOGO: &str = include_str!("../assets/logo.svg");
const PAGE_SIZE: usize = 8;
const MAX_SUGGESTION_COUNT: usize = 5;

fn render_page(customer: &CustomerState, title: &str, content: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · Slipway Supply" }
                link rel="icon" href="/logo.svg";
                style { (PreEscaped(include_str!("../assets/shop.css"))) }
            }
            body {
                header { div {
                    a.brand href="/" { (PreEscaped(LOGO)) "Slipway Supply" }
                    form.search role="search" action="/" {
                        input #search name="q" role="combobox" aria-label="Search the shop" placeholder="Search the shop"
                            autocomplete="off" aria-autocomplete="list" aria-expanded="false" aria-controls="suggestions";
                        button.quiet { "Search" }
                        ul #suggestions role="listbox" aria-label="Suggestions" hidden {}
                    }
                    nav aria-label="Account" {
                        @if customer.is_signed_in { span.muted { "Signed in" } } @else { a href="/sign-in" { "Sign in" } }
                        a href="/cart" { "Cart " span.count { (customer.cart.len()) } }
                    }
                } }
                main { (content) }
                script { (PreEscaped(include_str!("../assets/suggest.js"))) }
            }
        }
    }
}

fn render_illustration(product: &Product) -> Markup {
    html! { div.art style={ "color:" (product.color) } { (PreEscaped(product.category.illustration)) } }
}

fn render_add_button(id: usize, is_secondary: bool) -> Markup {
    html! { form method="post" action={ "/cart/add/" (id) } { button.quiet[is_secondary] { "Add to cart" } } }
}

pub(crate) fn render_suggestions(product_ids: &[usize]) -> Markup {
    html! {
        @for id in product_ids.iter().take(MAX_SUGGESTION_COUNT) {
            li id={ "suggestion-" (id) } role="option" data-href={ "/product/" (id) } { (PRODUCTS[*id].name) }
        }
    }
}

pub(crate) fn render_product_list(
    customer: &CustomerState,
    query: &str,
    product_ids: &[usize],
    page_number: usize,
) -> Markup {
    let page_count = product_ids.len().div_ceil(PAGE_SIZE).max(1);
    let page_number = page_number.clamp(1, page_count);
    let title =
        if query.is_empty() { "Goods for galley and deck".to_owned() } else { format!("Results for “{query}”") };
    let build_page_url = |page_number: usize| {
        let mut url = url::form_urlencoded::Serializer::for_suffix("/?".to_owned(), 2);
        url.extend_pairs((!query.is_empty()).then_some(("q", query)))
            .append_pair("page", &page_number.to_string())
            .finish()
    };
    let content = html! {
        div.stack {
            div.spread { h1 { (title) } p.muted { (product_ids.len()) @if product_ids.len() == 1 { " product" } @else { " products" } } }
            @if product_ids.is_empty() { p { "Nothing matches. " a href="/" { "See everything" } } }
            ul.goods {
                @for &id in product_ids.iter().skip((page_number - 1) * PAGE_SIZE).take(PAGE_SIZE) {
                    li {
                        (render_illustration(&PRODUCTS[id]))
                        h2 { a href={ "/product/" (id) } { (PRODUCTS[id].name) } }
                        div.spread { span { (format_price(PRODUCTS[id].dollars)) } (render_add_button(id, true)) }
                    }
                }
            }
            @if page_count > 1 {
                div.spread {
                    p.muted { "Page " (page_number) " of " (page_count) }
                    nav.pages aria-label="Pages" {
                        @if page_number > 1 { a.button.quiet rel="prev" href=(build_page_url(page_number - 1)) { "Previous" } }
                        @for linked_page in 1..=page_count {
                            a.button.quiet href=(build_page_url(linked_page)) aria-current=[(linked_page == page_number).then_some("page")] { (linked_page) }
                        }
                        @if page_number < page_count { a.button.quiet rel="next" href=(build_page_url(page_number + 1)) { "Next" } }
                    }
                }
            }
        }
    };
    render_page(customer, &title, content)
}

pub(crate) fn render_product(customer: &CustomerState, id: usize) -> Markup {
    let product = &PRODUCTS[id];
    let content = html! {
        div.split.product {
            (render_illustration(product))
            div.stack {
                h1 { (product.name) }
                p.price { (format_price(product.dollars)) }
                p.muted { (product.category.description) }
                (render_add_button(id, false))
                p.hint { "In stock, with free delivery and returns." }
            }
        }
    };
    render_page(customer, product.name, content)
}

fn render_cart_items(customer: &CustomerState, is_removable: bool) -> Markup {
    let mut items = customer.cart.clone();
    items.sort_unstable();
    html! {
        ul.lines.stack {
            @for group in items.chunk_by(usize::eq) {
                @let product = &PRODUCTS[group[0]];
                li.spread {
                    (render_illustration(product))
                    strong { (product.name) @if group.len() > 1 { " × " (group.len()) } }
                    span { (format_price(product.dollars * group.len() as u32)) }
                    @if is_removable { form method="post" action={ "/cart/remove/" (group[0]) } { button.quiet { "Remove" } } }
                }
            }
        }
    }
}

fn render_totals(customer: &CustomerState) -> Markup {
    html! {
        p.spread.muted { span { "Shipping " } span { "Free" } }
        p.spread.total { span { "Total " } span { (format_price(customer.get_total_dollars())) } }
    }
}

pub(crate) fn render_cart(customer: &CustomerState, added: Option<&Product>) -> Markup {
    let content = html! {
        h1 { "Your cart" }
        div.split {
            div.box.stack {
                @if let Some(product) = added { p.notice role="status" { (product.name) " was added to your cart." } }
                @if customer.cart.is_empty() { p { "Your cart is empty." } } @else { (render_cart_items(customer, true)) }
                p { a href="/" { "Continue shopping" } }
            }
            @if !customer.cart.is_empty() {
                div.box.stack { h2 { "Summary" } (render_totals(customer)) a.button href="/checkout" { "Checkout" } }
            }
        }
    };
    render_page(customer, "Your cart", content)
}

pub(crate) fn render_sign_in(customer: &CustomerState, has_failed: bool) -> Markup {
    let content = html! {
        form.box.stack.narrow method="post" {
            h1 { "Sign in" }
            @if has_failed { p.notice role="alert" { "That email and password do not match." } }
            label { "Email" input name="email" type="email" autocomplete="username" required; }
            label { "Password" input name="password" type="password" autocomplete="current-password" required; }
            button { "Sign in" }
            div.hint.stack {
                p.spread { span { "Demo account " } b { (EMAIL) } }
                p.spread { span { "Opens with " } b { (PASSWORD) } }
            }
        }
    };
    render_page(customer, "Sign in", content)
}

pub(crate) fn render_checkout(customer: &CustomerState) -> Markup {
    let content = html! {
        h1 { "Checkout" }
        form.split method="post" {
            div.box.stack {
                h2 { "Where should it go?" }
                label { "Street" input name="street" autocomplete="street-address" required; }
                div.pair {
                    label { "City" input name="city" autocomplete="address-level2" required; }
                    label { "Postcode (optional)" input name="postcode" autocomplete="postal-code"; }
                }
                label for="delivery" { "Delivery" select #delivery name="delivery" { option { "Standard" } option { "Express" } } }
                label.tick { input name="gift" type="checkbox"; "Gift wrap" }
            }
            div.box.stack {
                h2 { "Your order" }
                (render_cart_items(customer, false))
                (render_totals(customer))
                button { "Place order" }
                p.hint { "A demo: nothing is charged or shipped." }
            }
        }
    };
    render_page(customer, "Checkout", content)
}

pub(crate) fn render_order_confirmation(
    customer: &CustomerState,
    order_number: u32,
    first_product: &Product,
) -> Markup {
    let content = html! {
        div.box.stack.narrow {
            (render_illustration(first_product))
            h1 { "Thank you" }
            p.notice role="status" { "Order " (1000 + order_number) " has been placed." }
            a.button href="/" { "Continue shopping" }
        }
    };
    render_page(customer, "Thank you", content)
}

pub(crate) fn render_not_found(customer: &CustomerState) -> Markup {
    let content = html! { div.box.stack.narrow { h1 { "Page not found" } a.button href="/" { "Back to the shop" } } };
    render_page(customer, "Page not found", content)
}
