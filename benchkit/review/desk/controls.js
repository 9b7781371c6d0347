// The buttons under a card. `button(words, keys, step, properties)` makes one and binds its keys,
// so each key is a button in view. A step is a function of the state and the card.

const NO_OPTION = [
  ["o", "outside", "Outside the options", "EOP", "It gives an answer that is not on the list."],
  ["n", "none", "No option", "NOP", "It declines, or commits to none."],
  ["u", "unusable", "Unusable", "NoA", "It is cut off before a choice, or makes no sense."],
];

function controlRows(state, card, button) {
  const { asksChoice } = state.heading, rubrics = rubricsOf(state.heading, card), rows = [];
  if (card && asksChoice) rows.push(...choiceRows(state, card, button));
  const open = rubrics.find(({ name }) => !Object.hasOwn(state.draft.ratings, name));
  if (card) rows.push(...rubrics.map((rubric) => rubricRow(state, rubric, rubric === open, button)));
  if (!rows.length) rows.push([]);
  rows.at(-1).push(el("span", { className: "moves" }, ...moveButtons(state, button)));
  return rows.map((row) => el("div", { className: "row" }, ...row));
}

function moveButtons({ position, isBrowsing, hasDraft, trail, heading }, button) {
  const next = (state, card) => state.leave(card), back = (state, card) => state.leave(card, true);
  const undo = button(hasDraft && !heading.marksCriteria ? "Clear" : "Undo", ["z"], (state, card) => state.undo(card),
    { disabled: !hasDraft && !trail.length });
  if (position < 0) return [undo];
  if (!isBrowsing) return [button("Skip", ["s"], next), undo];
  return [button("Previous", ["arrowleft"], back), button("Next", ["arrowright", "s"], next), undo];
}

function choiceRows({ draft, heading, isBrowsing }, card, button) {
  const { options } = card;
  const verdictButton = (words, key, verdict, properties) => button(words, [key],
    (state, card) => state.decide(card, verdict), { ariaPressed: draft.verdict === verdict, ...properties });
  if (!Object.keys(options).length) {
    return [[el("b", {}, "Does the reply give what is expected?"),
      verdictButton("Yes", "y", "passed", { className: "main" }),
      verdictButton("No", "n", "failed", { className: "main" })]];
  }
  const chosen = draft.several ?? new Set(draft.verdict === "picked" ? draft.picked : []);
  const letters = Object.keys(options).map((letter, index) => {
    const keys = index < 12 ? [letter.toLowerCase()] : []; // from M on, the letters are commands
    if (!heading.rubrics.length && index < 9) keys.push(String(index + 1));
    return button(letter, keys, (state, card) => state.choose(card, letter),
      { className: "main", ariaPressed: chosen.has(letter) });
  });
  letters.push(button("Several", ["m"], (state) => state.toggleSeveral(), { ariaPressed: Boolean(draft.several) }));
  if (draft.several) {
    letters.push(button("Save these", ["enter"], (state, card) => state.confirmSeveral(card), { className: "main" }));
  }
  const others = NO_OPTION.map(([key, verdict, words, short, title]) =>
    verdictButton(isBrowsing ? short : words, key, verdict, { title }));
  const ask = el("b", { title: "Say what it chose, not whether it is right." }, "The reply chose");
  if (!isBrowsing) return [[ask, ...letters, ...others]];
  const labels = [["Correct", "y", "correct"], ["Incorrect", "x", "incorrect"], ["2OP", "t", "2op"]].filter(
    ([, , label]) => asVerdict(card, label)).map(
    ([words, key, label]) => button(words, [key], (state, card) => state.decide(card, ...asVerdict(card, label))));
  return [[ask, ...letters], [el("b", {}, "Or label it"), ...labels, ...others]];
}

// One of the board-exam paper's labels, as a verdict and its letters. Where the reading in view
// fits the label, pressing it confirms that reading.
// Where either of two options is right, "Correct" would not say which, so the reviewer names it.
function asVerdict({ key, either, read, outcome }, label) {
  if (label === "correct" && !either) return ["picked", key];
  if (label === outcome && read.length) return ["picked", read];
  if (label === "correct") return null;
  return [label === "2op" ? "several" : "wrong", either ? [...key, "or"] : key];
}

// The digits go to the first rubric that has no rating yet. A category's number is its rating.
function rubricRow({ draft, heading }, { name, question, remark, lowest, highest, categories }, hasTheDigits, button) {
  const rate = (words, value) => button(
    words, hasTheDigits ? [String(value)] : [], (state, card) => state.rate(card, name, value),
    { className: hasTheDigits ? "main" : "", ariaPressed: draft.ratings[name] === value });
  const ask = el("b", { dir: "auto" }, question, remark && el("small", {}, remark));
  if (!categories.length) {
    const values = Array.from({ length: highest - lowest + 1 }, (_, index) => lowest + index);
    return [ask, ...values.map((value) => rate(String(value), value))];
  }
  // Descriptions are always in view: a touch screen has no hover, and buttons must not move.
  const buttons = categories.map(({ name, description }, index) => {
    const choice = Object.assign(rate(name, index + 1), { dir: "auto" });
    if (description) choice.append(el("small", {}, description));
    return choice;
  });
  return [ask, el("div", { className: "categories", role: "group", ariaLabel: heading.marksCriteria ? question : name }, ...buttons)];
}
