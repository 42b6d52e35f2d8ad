//! Enums for the strings that a page reports: ARIA roles, input types and dialog types.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::VisitText;

/// Makes specta export `$type` as a string.
macro_rules! impl_type_as_string {
    ($type:ty) => {
        impl specta::Type for $type {
            fn definition(types: &mut specta::Types) -> specta::datatype::DataType {
                String::definition(types)
            }
        }
    };
}
pub(crate) use impl_type_as_string;

/// Declares an enum that is serialized as a string. `Other` has any string without a variant, and is redacted.
macro_rules! string_enum {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, VisitText)]
        #[serde(from = "String")]
        pub enum $name {
            $($variant,)*
            Other(String),
        }

        impl $name {
            pub fn as_str(&self) -> &str {
                match self {
                    $(Self::$variant => $text,)*
                    Self::Other(text) => text,
                }
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self::Other(String::new())
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                match text {
                    $($text => Self::$variant,)*
                    _ => Self::Other(text.to_owned()),
                }
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                text.as_str().into()
            }
        }

        impl Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str(self.as_str())
            }
        }

        impl_type_as_string!($name);
    };
}

string_enum! {
    /// An ARIA role. `Clickable` is an element that has no role but behaves like a control.
    Role {
        AlertDialog = "alertdialog",
        Banner = "banner",
        Button = "button",
        Checkbox = "checkbox",
        Clickable = "clickable",
        Combobox = "combobox",
        Complementary = "complementary",
        ContentInfo = "contentinfo",
        Dialog = "dialog",
        Form = "form",
        Grid = "grid",
        GridCell = "gridcell",
        Link = "link",
        Listbox = "listbox",
        Main = "main",
        Menu = "menu",
        MenuBar = "menubar",
        MenuItem = "menuitem",
        MenuItemCheckbox = "menuitemcheckbox",
        MenuItemRadio = "menuitemradio",
        Navigation = "navigation",
        Option = "option",
        Radio = "radio",
        RadioGroup = "radiogroup",
        Row = "row",
        Search = "search",
        Searchbox = "searchbox",
        Slider = "slider",
        SpinButton = "spinbutton",
        Switch = "switch",
        Tab = "tab",
        TabList = "tablist",
        TabPanel = "tabpanel",
        Textbox = "textbox",
        Toolbar = "toolbar",
        Tree = "tree",
        TreeItem = "treeitem",
    }
}

string_enum! {
    /// The `type` of an `<input>`, or the kind of another editable element.
    InputKind {
        Button = "button",
        Checkbox = "checkbox",
        Color = "color",
        ContentEditable = "contenteditable",
        Date = "date",
        DateTimeLocal = "datetime-local",
        Email = "email",
        File = "file",
        Hidden = "hidden",
        Image = "image",
        Month = "month",
        Number = "number",
        Password = "password",
        Radio = "radio",
        Range = "range",
        Reset = "reset",
        Search = "search",
        Select = "select",
        Submit = "submit",
        Tel = "tel",
        Text = "text",
        TextArea = "textarea",
        Time = "time",
        Url = "url",
        Week = "week",
    }
}

string_enum! {
    /// The type of a JavaScript dialog.
    DialogKind {
        Alert = "alert",
        BeforeUnload = "beforeunload",
        Confirm = "confirm",
        Prompt = "prompt",
    }
}
