//! The keys that `press` can name, as a US keyboard sends them.

/// A key with the modifiers that are pressed with it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key {
    /// As `KeyboardEvent.key` and `KeyboardEvent.code` name it.
    pub key: String,
    pub code: String,
    pub key_code: u8,
    /// The character it types, if any.
    pub text: Option<char>,
    /// Alt 1, Control 2, Meta 4, Shift 8.
    pub modifiers: u8,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a key; use one character or a name such as Enter, Tab, Space, Escape, ArrowDown or Control+A")]
pub struct UnknownKey(String);

const SHIFT: u8 = 8;
const MODIFIERS: [(&[&str], u8); 4] =
    [(&["alt", "option"], 1), (&["control", "ctrl"], 2), (&["meta", "cmd", "command"], 4), (&["shift"], SHIFT)];
/// The name, an alias, and the key code.
const NAMED_KEYS: [(&str, &str, u8); 14] = [
    ("Backspace", "", 8),
    ("Tab", "", 9),
    ("Enter", "Return", 13),
    ("Escape", "Esc", 27),
    ("PageUp", "", 33),
    ("PageDown", "", 34),
    ("End", "", 35),
    ("Home", "", 36),
    ("ArrowLeft", "Left", 37),
    ("ArrowUp", "Up", 38),
    ("ArrowRight", "Right", 39),
    ("ArrowDown", "Down", 40),
    ("Insert", "", 45),
    ("Delete", "Del", 46),
];
const PUNCTUATION: [(&str, &str, u8); 12] = [
    (" ", "Space", 32),
    (";:", "Semicolon", 186),
    ("=+", "Equal", 187),
    (",<", "Comma", 188),
    ("-_", "Minus", 189),
    (".>", "Period", 190),
    ("/?", "Slash", 191),
    ("`~", "Backquote", 192),
    ("[{", "BracketLeft", 219),
    ("\\|", "Backslash", 220),
    ("]}", "BracketRight", 221),
    ("'\"", "Quote", 222),
];

impl Key {
    pub fn parse(text: &str) -> Result<Self, UnknownKey> {
        let unknown = || UnknownKey(text.to_owned());
        let (mut rest, mut modifiers) = (text, 0);
        while let Some((modifier, remainder)) = rest.split_once('+').filter(|(_, remainder)| !remainder.is_empty()) {
            let modifier = modifier.trim().to_lowercase();
            modifiers |= MODIFIERS.iter().find(|(names, _)| names.contains(&modifier.as_str())).ok_or_else(unknown)?.1;
            rest = remainder;
        }
        let mut key = Self::from_name(if rest == " " { rest } else { rest.trim() }).ok_or_else(unknown)?;
        if modifiers & !SHIFT != 0 {
            key.text = None;
            if key.code.starts_with("Key") && modifiers & SHIFT == 0 {
                key.key.make_ascii_lowercase();
            }
        } else if let Some(letter) = key.text.filter(|text| modifiers == SHIFT && text.is_ascii_lowercase()) {
            key = Self::from_character(letter.to_ascii_uppercase());
        }
        Ok(Self { modifiers, ..key })
    }

    fn from_name(name: &str) -> Option<Self> {
        let mut characters = name.chars();
        if let (character, None) = (characters.next()?, characters.next()) {
            return Some(Self::from_character(character));
        }
        if name.eq_ignore_ascii_case("Space") {
            return Some(Self::from_character(' '));
        }
        let build_key = |name: String, key_code: u8| Self {
            code: name.clone(),
            key: name,
            key_code,
            text: (key_code == 13).then_some('\r'),
            modifiers: 0,
        };
        if let Some(number @ 1..=12) = name.strip_prefix(['F', 'f']).and_then(|number| number.parse::<u8>().ok()) {
            return Some(build_key(format!("F{number}"), 111 + number));
        }
        let (name, _, key_code) = NAMED_KEYS.iter().find(|(canonical, alias, _)| {
            [canonical, alias].iter().any(|candidate| candidate.eq_ignore_ascii_case(name))
        })?;
        Some(build_key((*name).to_owned(), *key_code))
    }

    /// Whether Control, Alt or Meta is held.
    pub fn has_command_modifier(&self) -> bool {
        const SHIFT_MODIFIER: u8 = 8;
        self.modifiers & !SHIFT_MODIFIER != 0
    }

    /// The key that types `character`.
    pub fn from_character(character: char) -> Self {
        let upper = character.to_ascii_uppercase();
        let (code, key_code) = match upper {
            'A'..='Z' => (format!("Key{upper}"), upper as u8),
            '0'..='9' => (format!("Digit{upper}"), upper as u8),
            _ => PUNCTUATION
                .iter()
                .find(|(characters, ..)| characters.contains(character))
                .map_or((String::new(), 0), |(_, code, key_code)| ((*code).to_owned(), *key_code)),
        };
        Self { key: character.to_string(), code, key_code, text: Some(character), modifiers: 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_names_aliases_and_modifiers() {
        for (input, key, text, modifiers) in [
            ("Enter", "Enter", Some('\r'), 0),
            ("return", "Enter", Some('\r'), 0),
            ("Space", " ", Some(' '), 0),
            ("Control+A", "a", None, 2),
            ("ctrl + shift + Tab", "Tab", None, 10),
            ("Shift+a", "A", Some('A'), 8),
            ("Control++", "+", None, 2),
            ("+", "+", Some('+'), 0),
            ("F5", "F5", None, 0),
        ] {
            let parsed = Key::parse(input).unwrap();
            assert_eq!((parsed.key.as_str(), parsed.text, parsed.modifiers), (key, text, modifiers), "{input}");
        }
    }

    #[test]
    fn rejects_unknown_keys() {
        for text in ["", "Entr", "Hyper+A", "F13", "Control+"] {
            assert_eq!(Key::parse(text), Err(UnknownKey(text.to_owned())));
        }
    }
}
