// Hosts the desk in a packet: all cards are here, and the labels leave as a file. They are shelved
// by study, so a packet that is made again finds them, and saves them along with its own.

const packet = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const positions = new Map(packet.cards.map((card, position) => [card.id, position]));
const shelf = new Shelf(`benchkit/${packet.study}/labels/`);
const tab = new Shelf(`benchkit/${packet.study}/${location.pathname}/`, "sessionStorage");

// Since their last packet, its reviewer may have been renamed in the study.
const current = (name) => packet.names.map(nameKey).includes(nameKey(name)) ? packet.reviewer : name;
const personKey = (name) => nameKey(current(name));
const labelsOf = (name) => labelsOn(shelf).filter((label) => personKey(label.reviewer) === personKey(name));

// Which of this packet's cards a person has finished, and with which labels.
function pastOf(name) {
  const own = labelsOf(name), isAdjudication = ({ mode }) => mode === "adjudication";
  const gone = new Set([...packet.withdrawn, ...own.map((label) => label.undoes)]);
  let trail = [];
  for (const label of own) {
    const position = positions.get(label.response_id), { verdict, ratings, checks_hash = "" } = label;
    if (position === undefined || gone.has(label.id) || isAdjudication(label) !== isAdjudication(packet)) continue;
    const isWhole = packet.asksChoice
      ? verdict && [packet.cards[position].checksHash, ""].includes(checks_hash)
      : rubricsOf(packet, packet.cards[position]).every(({ name }) => Object.hasOwn(ratings, name));
    // An earlier release undid a label with one like this.
    const undoes = verdict === "unsure" || Object.values(ratings).includes(null);
    if (isWhole && undoes) trail = trail.filter((earlier) => earlier.position !== position);
    else if (isWhole) trail.push({ ...label, position });
  }
  return { trail, done: trail.map(({ position }) => position) };
}

function begin(name) {
  const reviewer = current(name);
  let isUnsent = false;
  const status = el("span", { className: "status", role: "status" });
  const desk = new Desk({
    heading: { ...packet, reviewer }, total: packet.cards.length, past: pastOf(reviewer),
    cards: packet.cards, images: packet.images, status,
    keep(record) {
      shelf.put(record.id, record);
      isUnsent = true;
    },
    moved() {
      status.classList.toggle("alarm", !shelf.works);
      status.textContent = shelf.works ? "" : "This browser keeps nothing: save before you close it.";
    },
    isBlocked: () => false,
    lastWords: () => "That was the last one. Press “Save my labels”, and send that file back. Thank you.",
    changeReviewer: () => ask(),
  });
  window.onbeforeunload = (event) => { if (isUnsent && !shelf.works) event.preventDefault(); };
  window.onstorage = () => { // another tab has this packet open too
    for (const at of pastOf(reviewer).done) if (at !== desk.state.position) desk.state.done.add(at);
    desk.refresh();
  };
  byId("work").onclick = () => desk.root.contains(document.activeElement) || desk.takeKeys();
  byId("save").onclick = () => {
    save(reviewer);
    isUnsent = false;
  };
  tab.put("reviewer", reviewer);
  byId("desk").replaceChildren(desk.root);
  byId("welcome").hidden = true;
  byId("work").hidden = false;
  desk.takeKeys();
}

function save(reviewer) {
  const labels = labelsOf(reviewer);
  const earlier_names = [...new Set(labels.flatMap((label) => label.earlier_names ?? []))];
  const text = JSON.stringify({ kind: packet.kind, study: packet.study, earlier_names, labels });
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  el("a", { href, download: `labels ${reviewer}${packet.part && `, ${packet.part}`}.json` }).click();
}

function respell(old) {
  const name = prompt(`The labels of “${old}” stay yours. How is your name spelt?`, old)?.trim();
  if (!name || name === old) return;
  if (personKey(name) !== personKey(old) && labelsOf(name).length
    && !confirm(`“${name}” has labels too. Are all of them yours?`)) return;
  for (const label of labelsOf(old)) {
    shelf.put(label.id, { ...label, reviewer: name, earlier_names: [...label.earlier_names ?? [], old] });
  }
  ask();
}

async function load(file) {
  const saved = await file.text().then(JSON.parse).catch(() => null);
  const isLabel = (label) => ["id", "reviewer", "created_at"].every((name) => typeof label?.[name] === "string")
    && label.ratings instanceof Object;
  if (saved?.kind !== packet.kind || !Array.isArray(saved.labels) || !saved.labels.every(isLabel)) {
    return ask(`${file.name} is not a file of labels. “Save my labels” makes one.`);
  }
  if (saved.study !== packet.study) return ask(`${file.name} holds labels for another study.`);
  for (const label of saved.labels) if (!shelf.get(label.id)) shelf.put(label.id, label);
  ask();
}

function ask(problem = "") {
  const labels = labelsOn(shelf), names = new Map(labels.map(({ reviewer }) => [personKey(reviewer), current(reviewer)]));
  const people = [...names.values()].map((name) => ({
    name,
    beside: [`${new Set(pastOf(name).done).size} of ${packet.cards.length} done`, el("button",
      { type: "button", ariaLabel: `Correct the spelling of ${name}`, onclick: () => respell(name) }, "Correct the spelling")],
  }));
  const known = [...names.keys(), ...labels.flatMap((label) => label.earlier_names ?? []).map(personKey)];
  if (packet.reviewer && !known.includes(nameKey(packet.reviewer))) people.unshift({ name: packet.reviewer });
  tab.remove("reviewer");
  window.onstorage = null;
  byId("people").replaceChildren(whoIsReviewing(people, begin, problem));
  byId("desk").replaceChildren();
  byId("welcome").hidden = false;
  byId("work").hidden = true;
}

// An earlier release shelved labels by packet and name, and did not say of which study.
function adoptOlderLabels() {
  const everything = new Shelf("benchkit/");
  for (const id of everything.ids().filter((id) => /^[0-9a-f]{16}\/./.test(id))) {
    const label = everything.get(id);
    if (positions.has(label?.response_id) && !shelf.get(label.id)) shelf.put(label.id, label);
  }
}

adoptOlderLabels();
byId("part").textContent = packet.part && `, ${packet.part}`;
const replyCount = packet.cards.reduce((sum, card) => sum + card.replies, 0), cardCount = packet.cards.length;
byId("count").textContent = replyCount > cardCount
  ? `${replyCount} in all, on ${cardCount} ${cardCount > 1 ? "cards" : "card"}, since some are identical` : `${cardCount} in all`;
byId("choosing").hidden = !packet.asksChoice || packet.cards.every((card) => card.expected.length);
byId("rating").hidden = packet.asksChoice || Boolean(packet.checksVariant || packet.marksCriteria);
byId("marking").hidden = !packet.marksCriteria;
byId("checking").hidden = !packet.checksVariant;
if (packet.checksVariant) byId("what").textContent = "Exam questions that were changed to test language models";
byId("keyed").hidden = !packet.showsKey;
byId("load").onchange = ({ target }) => target.files[0] && load(target.files[0]).then(() => { target.value = ""; });
if (tab.get("reviewer")) begin(tab.get("reviewer"));
else ask();
