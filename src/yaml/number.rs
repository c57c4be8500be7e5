//! What becomes of an unquoted scalar that looks like a number.

/// Helm holds every number as a float, and Go prints one with an exponent from here on.
const EXPONENT_FROM: f64 = 1e6;

/// The text that Helm prints for `plain`, if YAML reads it as a number: `1.30` gives `1.3`.
pub fn number_read_back(plain: &str) -> Option<String> {
    let value = parse(plain)?;
    if value < EXPONENT_FROM {
        return Some(value.to_string());
    }
    let scientific = format!("{value:e}");
    let (mantissa, exponent) = scientific.split_once('e')?;
    Some(format!("{mantissa}e+{exponent:0>2}"))
}

fn parse(plain: &str) -> Option<f64> {
    if !plain.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let number = plain.replace('_', "");
    for (prefix, radix) in [("0x", 16), ("0o", 8), ("0", 8)] {
        if let Some(digits) = number.strip_prefix(prefix)
            && let Ok(integer) = u32::from_str_radix(digits, radix)
        {
            return Some(f64::from(integer));
        }
    }
    number.parse::<f64>().ok().filter(|value| value.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_back_as_helm_prints_them() {
        for (plain, printed) in [
            ("1.30", "1.3"),
            ("1.0", "1"),
            ("1.29", "1.29"),
            ("16", "16"),
            ("010", "8"),
            ("20240101", "2.0240101e+07"),
        ] {
            assert_eq!(number_read_back(plain).as_deref(), Some(printed));
        }
        for plain in ["1.2.3", "v1.30", "inf", "1-alpine", ""] {
            assert_eq!(number_read_back(plain), None);
        }
    }
}
