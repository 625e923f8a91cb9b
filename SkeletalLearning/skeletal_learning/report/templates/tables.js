// A table of the class "sortable" sorts by a click on a heading. One of the class "filtered" also
// gets a filter under each heading, and a count. On a screen, a long one shows its first rows.
(() => {
  const MOST_CHOICES = 12;
  const byText = new Intl.Collator(undefined, { numeric: true }).compare;
  const textOf = (cell) => cell.dataset.value ?? cell.textContent.trim();
  const wordsOf = (text) => ` ${text.toLowerCase().split(/[^\p{L}\p{N}]+/u).join(" ").trim()} `;

  // "s1" finds s1_left and not s10, unless no cell has it as a whole word.
  function textTest(wanted, texts) {
    const words = wordsOf(wanted);
    const hasWords = (text) => wordsOf(text).includes(words);
    const hasLetters = (text) => text.toLowerCase().includes(wanted.toLowerCase());
    return words.trim() && texts.some(hasWords) ? hasWords : hasLetters;
  }

  // Such as 3.5, >3, <=0.05, or >2 <5.
  function numberTest(wanted) {
    const tests = [...wanted.matchAll(/([<>]?)(=?)\s*(-?[\d.]+(?:e-?\d+)?)/g)].map(
      ([, way, orEqual, limit]) => (value) =>
        (way === "<" && value < +limit) ||
        (way === ">" && value > +limit) ||
        ((orEqual || !way) && value === +limit),
    );
    return (text) => text !== "" && tests.length > 0 && tests.every((test) => test(+text));
  }

  class Table {
    constructor(table) {
      this.body = table.tBodies[0];
      this.rows = [...this.body.rows];
      this.headings = [...table.tHead.rows[0].cells];
      this.texts = new Map();
      this.tests = new Map();
      this.room = +table.dataset.room || Infinity;
      this.headings.forEach((heading, column) => {
        heading.querySelector("button")?.addEventListener("click", () => this.sort(column));
      });
      if (table.classList.contains("filtered")) this.addFilters(table);
    }

    column(column) {
      if (!this.texts.has(column)) {
        this.texts.set(column, new Map(this.rows.map((row) => [row, textOf(row.cells[column])])));
      }
      return this.texts.get(column);
    }

    sort(column) {
      const heading = this.headings[column];
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      const order = heading.dataset.order?.split(",");
      const byNumber = heading.classList.contains("number") ? (a, b) => a - b : byText;
      const compare = order ? (a, b) => order.indexOf(a) - order.indexOf(b) : byNumber;
      const texts = this.column(column);
      this.rows.sort((first, second) => {
        const [a, b] = [texts.get(first), texts.get(second)];
        return !a - !b || sign * compare(a, b);
      });
      this.headings.forEach((other) => (other.ariaSort = null));
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      this.show();
      this.body.replaceChildren(...this.rows);
    }

    addFilters(table) {
      const filters = table.tHead.insertRow();
      filters.className = "filters";
      this.headings.forEach((heading, column) => {
        const cell = filters.insertCell();
        if (heading.querySelector("button")) cell.append(this.filter(heading, column));
      });
      const line = document.createElement("p");
      this.count = line.appendChild(document.createElement("output"));
      this.more = line.appendChild(document.createElement("button"));
      this.more.addEventListener("click", () => {
        this.room = Infinity;
        this.show();
      });
      line.className = "count";
      table.parentElement.before(line);
      this.show();
    }

    filter(heading, column) {
      const isNumber = heading.classList.contains("number");
      const texts = () => [...this.column(column).values()];
      const levels = isNumber ? [] : [...new Set(texts())].filter(Boolean).sort(byText);
      const isChoice = !isNumber && levels.length <= Math.min(MOST_CHOICES, this.rows.length / 2);
      const control = document.createElement(isChoice ? "select" : "input");
      if (isChoice) control.append(new Option("all", ""), ...levels.map((own) => new Option(own, own)));
      else control.placeholder = isNumber ? "> 0" : "filter";
      control.ariaLabel = `Filter by ${heading.textContent.trim()}`;
      control.addEventListener("input", () => {
        const wanted = control.value.trim();
        if (!wanted) this.tests.delete(column);
        else if (isChoice) this.tests.set(column, (text) => text === wanted);
        else this.tests.set(column, isNumber ? numberTest(wanted) : textTest(wanted, texts()));
        this.show();
      });
      return control;
    }

    show() {
      const tests = [...this.tests].map(([column, test]) => [this.column(column), test]);
      let matching = 0;
      for (const row of this.rows) {
        row.hidden = !tests.every(([texts, test]) => test(texts.get(row)));
        row.classList.toggle("later", !row.hidden && ++matching > this.room);
      }
      if (!this.count) return;
      const [some, all] = [matching, this.rows.length].map((count) => count.toLocaleString("en"));
      const rows = this.rows.length === 1 ? "row" : "rows";
      this.count.textContent = tests.length ? `${some} of ${all} ${rows} match. ` : `${all} ${rows}. `;
      this.more.hidden = matching <= this.room;
      this.more.textContent = `The first ${this.room} are shown; show all`;
    }
  }

  // In a narrow window each row becomes a card, whose cells are named by these.
  for (const table of document.querySelectorAll("table")) {
    [...table.tHead.rows[0].cells].forEach((heading, column) => {
      table.style.setProperty(`--heading${column + 1}`, `"${CSS.escape(heading.textContent.trim())}"`);
    });
    if (table.classList.contains("sortable")) new Table(table);
  }
})();
