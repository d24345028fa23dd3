//! `assay league rate`.

use super::support::*;

#[tokio::test]
async fn a_file_of_votes_is_rated_however_it_is_spelt() {
    let workspace = Workspace::new().await;
    workspace.write("clean.csv", "left,right,winner,prompt\nx,y,left,1\ny,x,tie,2\np,q,right,3\nx,x,tie,4\n");
    workspace
        .write("typed.txt", "Votes\n\nA;B;Best;Item\nx;y;x;1\n\n y ;x;Draw;2\np;q;MODEL_B;3\nx;x;tie;4\n");
    let clean = workspace.run("league rate clean.csv").await;
    let rated: VoteRatings = parse(clean.json.clone());
    assert_eq!((rated.ratings[0].rating, rated.votes, rated.groups, rated.skipped), (1_595.4, 3, 2, 1));
    assert_eq!(
        workspace.run("league rate typed.txt --left a --right b --winner best --prompt item").await.json,
        clean.json
    );

    workspace.write("spaced.csv", "left,right,winner\nÉcho 1,y,écho 1\nÉcho\u{a0}1,y,y\n");
    assert_eq!(workspace.run("league rate spaced.csv").await.json["ratings"].as_array().unwrap().len(), 2);
    assert_has(&workspace.run("league rate clean.csv --winner left").await.stderr, "of their own");

    for (text, fault) in [
        ("left,right\nx,y\n", "no column `winner`"),
        ("left,right,winner\nx,y,z\n", "2 of bad.csv has the winner `z`"),
        ("left,right,winner\n,y,tie\n", "lacks a model's name"),
        ("left,right,winner\n", "no vote"),
    ] {
        workspace.write("bad.csv", text);
        let ran = workspace.run("league rate bad.csv").await;
        assert_eq!(ran.code, 2);
        assert_has(&ran.stderr, fault);
    }
}
