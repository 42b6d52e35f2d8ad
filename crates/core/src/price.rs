//! The price of a model whose provider does not report costs.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use specta::Type;

const MAX_DOLLARS_PER_MILLION_TOKENS: f64 = 10_000.0;

/// Dollars per million tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    pub output: f64,
}

impl Price {
    pub fn is_valid(self) -> bool {
        [self.input, self.output].iter().all(|dollars| (0.0..=MAX_DOLLARS_PER_MILLION_TOKENS).contains(dollars))
    }

    pub fn compute_dollars(self, input_token_count: u64, output_token_count: u64) -> f64 {
        (input_token_count as f64 * self.input + output_token_count as f64 * self.output) / 1e6
    }
}

/// Parses `INPUT,OUTPUT`.
impl FromStr for Price {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse_pair = |(input, output): (&str, &str)| {
            Some(Self { input: input.trim().parse().ok()?, output: output.trim().parse().ok()? })
        };
        let price = text.split_once(',').and_then(parse_pair).filter(|price| price.is_valid());
        price.ok_or("expected the dollars per million input and output tokens, each from 0 to 10000, such as 1.25,10")
    }
}
