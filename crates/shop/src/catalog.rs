//! The products.

pub(crate) struct Category {
    pub illustration: &'static str,
    pub description: &'static str,
}

pub(crate) struct Product {
    pub name: &'static str,
    pub category: &'static Category,
    pub color: &'static str,
    pub dollars: u32,
}

macro_rules! category {
    ($illustration:literal, $description:literal) => {
        Category {
            illustration: include_str!(concat!("../assets/illustrations/", $illustration, ".svg")),
            description: $description,
        }
    };
}

const KETTLE: Category =
    category!("kettle", "Holds 1.8 litres. A wide base keeps it steady on any stove, even in a swell.");
const MUG: Category = category!("mug", "Holds 350 millilitres. A rolled steel rim shrugs off a drop on the deck.");
const LANTERN: Category = category!("lantern", "Burns for 20 hours on one filling, and stays lit in a stiff breeze.");
const FLASK: Category = category!("flask", "Keeps tea hot for 12 hours, from the first watch to the last.");
const POT: Category = category!("pot", "Holds 4 litres, which is chowder for a crew of six.");
const TOTE: Category = category!("tote", "Sewn from heavy sailcloth, with leather handles and a waxed base.");
const COMPASS: Category = category!("compass", "A damped needle under mineral glass, in a case that fits a pocket.");
const LOGBOOK: Category = category!("logbook", "Has 192 waterproof pages, ruled for time, course and weather.");

const BLUE: &str = "#3b78c2";
const NAVY: &str = "#2c4a70";
const RED: &str = "#d4573f";
const GREEN: &str = "#3f8c72";
const YELLOW: &str = "#e5a92f";
const BRASS: &str = "#bf9440";
const COPPER: &str = "#c1703f";

const fn build_product(name: &'static str, category: &'static Category, color: &'static str, dollars: u32) -> Product {
    Product { name, category, color, dollars }
}

/// A product's ID is its index.
pub(crate) static PRODUCTS: [Product; 20] = [
    build_product("Red storm lantern", &LANTERN, RED, 42),
    build_product("Green deck flask", &FLASK, GREEN, 29),
    build_product("Yellow galley mug", &MUG, YELLOW, 14),
    build_product("Navy sailcloth tote", &TOTE, NAVY, 56),
    build_product("Brass pocket compass", &COMPASS, BRASS, 68),
    build_product("Blue enamel kettle", &KETTLE, BLUE, 48),
    build_product("Red chowder pot", &POT, RED, 84),
    build_product("Green logbook", &LOGBOOK, GREEN, 18),
    build_product("Copper kettle", &KETTLE, COPPER, 92),
    build_product("Blue galley mug", &MUG, BLUE, 14),
    build_product("Green storm lantern", &LANTERN, GREEN, 42),
    build_product("Yellow deck flask", &FLASK, YELLOW, 29),
    build_product("Navy logbook", &LOGBOOK, NAVY, 18),
    build_product("Red sailcloth tote", &TOTE, RED, 56),
    build_product("Blue chowder pot", &POT, BLUE, 84),
    build_product("Copper hand compass", &COMPASS, COPPER, 74),
    build_product("Yellow camp kettle", &KETTLE, YELLOW, 36),
    build_product("Red galley mug", &MUG, RED, 14),
    build_product("Brass anchor lantern", &LANTERN, BRASS, 120),
    build_product("Navy deck flask", &FLASK, NAVY, 29),
];

/// The IDs of the products whose names contain every word of `query`.
pub(crate) fn search_products(query: &str) -> Vec<usize> {
    let query = query.to_lowercase();
    let matches = |name: String| query.split_whitespace().all(|word| name.contains(word.trim_end_matches('s')));
    (0..PRODUCTS.len()).filter(|id| matches(PRODUCTS[*id].name.to_lowercase())).collect()
}

pub(crate) fn format_price(dollars: u32) -> String {
    format!("${dollars}.00")
}
