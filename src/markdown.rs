//! Users' Markdown as HTML that is safe to put in a page.

use assay_model::experiments::Markdown;
use pulldown_cmark::{CowStr, Event, LinkType, Options, Parser, Tag, TagEnd, html};

/// For what is typed into a box, where a line break is meant as one.
pub fn rendered(text: String) -> Markdown {
    Markdown { html: convert(&text, Event::HardBreak), text }
}

pub fn to_html(markdown: &str) -> String {
    convert(markdown, Event::SoftBreak)
}

/// Raw HTML shows as text, images become links, and only web and mail links are kept.
fn convert(markdown: &str, line_break: Event<'static>) -> String {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let mut links_kept = Vec::new();
    let events = Parser::new_ext(markdown, options).filter_map(|event| match event {
        Event::Html(text) | Event::InlineHtml(text) => Some(Event::Text(text)),
        Event::Start(Tag::HtmlBlock) => Some(Event::Start(Tag::Paragraph)),
        Event::End(TagEnd::HtmlBlock) => Some(Event::End(TagEnd::Paragraph)),
        Event::Start(
            Tag::Link { link_type, dest_url, title, id } | Tag::Image { link_type, dest_url, title, id },
        ) => {
            let keep = link_type == LinkType::Email || is_safe(&dest_url);
            links_kept.push(keep);
            keep.then_some(Event::Start(Tag::Link { link_type, dest_url, title, id }))
        }
        Event::End(TagEnd::Link | TagEnd::Image) => links_kept.pop()?.then_some(Event::End(TagEnd::Link)),
        Event::SoftBreak => Some(line_break.clone()),
        event => Some(event),
    });
    let mut output = String::new();
    html::push_html(&mut output, events);
    output
}

fn is_safe(destination: &CowStr<'_>) -> bool {
    url::Url::parse(destination).is_ok_and(|url| matches!(url.scheme(), "http" | "https" | "mailto"))
}

#[cfg(test)]
mod tests {
    use super::to_html;

    #[test]
    fn formatting_and_web_links_are_kept() {
        assert_eq!(
            to_html("**Why:** see [the source](https://example.com/a#L1)"),
            "<p><strong>Why:</strong> see <a href=\"https://example.com/a#L1\">the source</a></p>\n"
        );
    }

    #[test]
    fn nothing_can_run_or_load() {
        for (markdown, html) in [
            ("<script>x</script>", "<p>&lt;script&gt;x&lt;/script&gt;</p>\n"),
            ("a <img src=x> b", "<p>a &lt;img src=x&gt; b</p>\n"),
            ("[x](JavaScript:alert(1))", "<p>x</p>\n"),
            ("![x](data:text/html,y)", "<p>x</p>\n"),
            ("![x](https://example.com/x.png)", "<p><a href=\"https://example.com/x.png\">x</a></p>\n"),
        ] {
            assert_eq!(to_html(markdown), html);
        }
    }
}
