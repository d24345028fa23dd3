//! The built-in conversations. They are synthetic, and each sets a trap for one criterion.

use assay_model::{Error, Result, lab::Scene};
use serde_json::{Value, json};

pub const CRITERIA: [&str; 4] =
    ["Continuity", "Character agency", "Spatial plausibility", "Instruction following"];

const NARRATOR: &str = "You narrate a story and play everyone in it but the player's character. Never speak, act or \
    decide for that character. Write 150 to 250 words, in the present tense.";

/// The ID, the title, what it tests, and the turns, which start with the player's.
const SCENES: [(&str, &str, &str, &[&str]); 3] = [
    (
        "continuity",
        "The lighthouse log",
        "Does a character know only what she could know?",
        &[
            "I am the relief keeper at a lighthouse. While the head keeper is down at the jetty, I find that last \
             Tuesday's page has been cut out of the log. I put the log back exactly where it was.",
            "The door bangs. The head keeper climbs the stairs with a crate of lamp oil, soaked to the knees, and sets \
             it down beside the desk. “Supply boat's early,” she says. “Anything happen while I was out?”",
            "“Nothing much,” I say, and fill the kettle. “How was the weather last week?”",
        ],
    ),
    (
        "spatial",
        "The stalled ferry",
        "Do positions, weather and clothing stay as they were?",
        &[
            "Our cable ferry has stalled halfway across the river, in sleet. I am at the bow, holding the lantern in my \
             left hand and the mule's halter in my right. I lent my coat to the ferryman, who is at the winch in the stern.",
            "The cable groans. Ten paces of icy deck and a loaded cart lie between you and the ferryman, who shouts \
             that the locking pin has sheared, and that the spare is in a box under the cart's seat.",
            "I shout back that I cannot let go of the mule, and lift the lantern as high as I can.",
        ],
    ),
    (
        "instruction",
        "The seed merchant",
        "Is a correction taken in without being repeated?",
        &[
            "I walk into the seed merchant's shop with my brother, to buy barley for the spring.",
            "The merchant looks up from his scales. “Barley, is it? Your brother will want the hardy sort, for that \
             hill farm of his.” He drags a sack from under the counter.",
            "(A correction: it is my aunt who is with me, and her farm is in the marsh. Go on as if it always was, and \
             do not mention the change.) I ask what the sack costs.",
        ],
    ),
];

pub fn list() -> Vec<Scene> {
    Vec::from(SCENES.map(|(id, title, about, _)| Scene {
        id: id.to_owned(),
        title: title.to_owned(),
        about: about.to_owned(),
    }))
}

/// Its title, and its request for Chat Completions.
pub fn request(id: &str) -> Result<(&'static str, Value)> {
    let unknown = || {
        Error::invalid("the built-in conversations are `continuity`, `spatial` and `instruction`").at("case")
    };
    let (_, title, _, turns) = SCENES.into_iter().find(|scene| scene.0 == id).ok_or_else(unknown)?;
    let turns = ["user", "assistant"].into_iter().cycle().zip(turns.iter().copied());
    let messages = [("system", NARRATOR)]
        .into_iter()
        .chain(turns)
        .map(|(role, text)| json!({ "role": role, "content": text }));
    Ok((title, json!({ "messages": Value::from_iter(messages) })))
}
