use std::io::Cursor;

use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

use super::*;

const WANTED: Wanted = Wanted { names: &["name", "home_town", "note"], required: 2 };

fn rows(bytes: impl AsRef<[u8]>) -> Result<Vec<[String; 3]>> {
    let mut rows = Vec::new();
    read(Cursor::new(bytes), "people", WANTED, |row| {
        rows.push([0, 1, 2].map(|index| row.get(index).to_owned()));
        Ok(())
    })?;
    Ok(rows)
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let clean = "name,home_town\nZoë,\"Oslo, Norway\"\n7,Rome\n";
    let expected = [["Zoë", "Oslo, Norway", ""], ["7", "Rome", ""]].map(|row| row.map(String::from));
    for text in [
        clean,
        "\u{feff}Home Town;NAME;\r\nOslo, Norway; Zoë ;\r\n;;\r\n\r\nRome;7;\r\n",
        "sep=|\nPeople, by town\n\nname|home-town|age\nZoë|Oslo, Norway|3\nname|home-town|age\n7|Rome|",
        "Report\t\t\rname\thome_town\rZoë\tOslo, Norway\r7\tRome",
        r#"[{"name": "Zoë", "home_town": "Oslo, Norway"}, {}, {"Home town": "Rome", "name": 7, "note": null}]"#,
        "{\"name\": \"Zoë\", \"home_town\": \"Oslo, Norway\"}\r\n\r\n{\"name\": 7, \"home_town\": \"Rome\"}",
        r#"{"count": 2, "data": [{"name": "Zoë", "home_town": "Oslo, Norway"}, {"name": 7, "home_town": "Rome"}]}"#,
    ] {
        assert_eq!(rows(text).unwrap(), expected, "{text}");
    }
    let wide: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(rows(wide).unwrap(), expected);
}

#[test]
fn a_table_that_cannot_be_read_names_the_place_and_the_cause() {
    for (bytes, part) in [
        (&b" \n"[..], "people is empty"),
        (b"Title\nname;town\na;b", "no column `home_town`; it needs name, home_town, and has: name, town"),
        (b"name,Name,home_town\n", "two columns named `name`"),
        (b"name,home_town\na,b\nc\n", "line 3 of people has 1 cell, but the header has 2"),
        (b"name,home_town\na,b,c\n", "line 2 of people has 3 cells"),
        (b"name,home_town\na,caf\xe9\n", "line 2 of people is not UTF-8"),
        (b"{\"name\": 1, \"home_town\": 2}\n{\"name\": 1}", "record 2 of people has no column `home_town`"),
        (b"[{\"name\": 1, \"home_town\": 2},", "line 1 column"),
        (b"PK\x03\x04broken", "cannot be read as an xlsx"),
        (b"\x1f\x8b\x08", "unpack it"),
    ] {
        let message = rows(bytes).unwrap_err().message;
        assert!(message.contains(part), "{message}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn cells_that_hold_separators_quotes_and_line_breaks_come_back_whole(
        cells in vec(prop::array::uniform3("a[,;|\t\"\n é]{0,6}z"), 0..8), separator in select(&b",;|\t"[..]),
    ) {
        let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
        writer.write_record(WANTED.names).unwrap();
        cells.iter().for_each(|row| writer.write_record(row).unwrap());
        prop_assert_eq!(rows(writer.into_inner().unwrap()).unwrap(), cells);
    }
}
