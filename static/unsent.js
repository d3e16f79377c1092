// Keeps what is typed into any POST form on this device, until the server has taken it. A form needs no markup.
// One that is marked data-saves-itself writes and sends its own copy, through what this returns.
const unsent = (() => {
  const notice = document.getElementById("unsent");
  const { user, organization, accounts, signOut } = notice.dataset;
  const isPosted = "posted" in notice.dataset;
  const ALL = "streetdesk-unsent ";
  const MINE = `${ALL}${user} ${organization} `;
  const KEPT_FOR = 7 * 24 * 3600 * 1000;
  const TEXT = /^(textarea|text|search|tel|email|url|number|date|datetime-local|time)$/;
  const SECRET = /(^|[-_ ])(password\d?|secret|token|code|otp)($|[-_ ])/i;

  // The copies. Each is named by the address that its form posts to.

  // Storage can be full or forbidden, and the page must work all the same.
  function attempt(action) {
    try {
      return action();
    } catch {
      return null;
    }
  }

  const keys = (prefix) => (attempt(() => Object.keys(localStorage)) ?? []).filter((key) => key.startsWith(prefix));
  const parse = (key) => attempt(() => JSON.parse(localStorage.getItem(key)));
  const names = () => keys(MINE).map((key) => key.slice(MINE.length));
  const read = (name) => parse(MINE + name);

  function write(name, copy) {
    attempt(() => localStorage.removeItem(MINE + name)); // if the new one does not fit, the old must not pass for it
    attempt(() => localStorage.setItem(MINE + name, JSON.stringify({ ...copy, at: Date.now() })));
    sayIfKept(name);
  }

  function drop(name) {
    attempt(() => localStorage.removeItem(MINE + name));
    sayIfKept(name);
  }

  const touched = new Set();
  function sayIfKept(name) {
    const isKept = [...touched.add(name)].some(read);
    document.querySelectorAll("[data-when-unsent]").forEach((words) => (words.hidden = !isKept));
  }

  const forgetUser = (id) => keys(`${ALL}${id} `).forEach((key) => localStorage.removeItem(key));

  // The server names, in cookies, each form that it has taken and whoever has signed out.
  function forget() {
    const told = [...document.cookie.matchAll(/streetdesk-forget-([\w-]+)=/g)].map((match) => match[1]);
    for (const key of keys(ALL)) {
      const copy = parse(key);
      const taken = Object.keys(copy?.fields ?? {}).filter((id) => told.includes(copy.fields[id].mark));
      taken.forEach((id) => delete copy.fields[id]);
      const isEmpty = !copy || (copy.fields && !Object.keys(copy.fields).length);
      if (isEmpty || Date.now() - copy.at > KEPT_FOR) localStorage.removeItem(key);
      else if (taken.length) localStorage.setItem(key, JSON.stringify(copy));
    }
    for (const what of told) {
      if (what.startsWith("user-")) forgetUser(what.slice("user-".length));
      document.cookie = `streetdesk-forget-${what}=; path=/; max-age=0`;
    }
  }

  // Release 0.1.0 kept drafts under another name, and without their revision.
  for (const key of keys("streetdesk-draft ")) {
    const copy = JSON.stringify({ whole: `${localStorage.getItem(key)}&revision=0`, at: Date.now() });
    localStorage.removeItem(key);
    attempt(() => localStorage.setItem(key.replace("streetdesk-draft ", ALL), copy));
  }

  // The forms. Ticks, radio buttons and hidden fields are never kept: a decision follows a reading of the page.

  const addressOf = (form) => new URL(form.getAttribute("action") ?? "", location.href).pathname;
  const idOf = (field) => field.id || field.name; // several forms on a page can share an address and a name
  const isSecret = (field) => SECRET.test(`${field.name} ${field.getAttribute("autocomplete")}`);

  function fieldsOf(form) {
    if (!user || !form?.matches("[method=post i]:not([data-saves-itself])")) return [];
    const fields = [...form.elements].filter((field) => field.name);
    if (addressOf(form).startsWith(accounts) || fields.some((field) => field.type === "password")) return [];
    const kept = fields.filter((field) => (TEXT.test(field.type) || field.type === "select-one") && !isSecret(field));
    return kept.some((field) => TEXT.test(field.type)) ? kept : [];
  }

  function served(field) {
    if (!field.options) return field.defaultValue.replace(/\r\n?/g, "\n");
    return ([...field.options].find((option) => option.defaultSelected) ?? field.options[0])?.value ?? "";
  }

  // A refused form comes back with the typing in it, so what it was served with is not what the server holds.
  const wasRefused = (name) => isPosted && name === location.pathname;

  // Each field's copy has what was there before, to show later whether somebody has changed that.
  function keep(form, changed, mark) {
    const name = addressOf(form);
    const copy = read(name) ?? { page: location.pathname, fields: {} };
    for (const field of fieldsOf(form)) {
      const was = (wasRefused(name) ? copy.fields[idOf(field)]?.was : null) ?? served(field);
      const label = field.labels[0]?.textContent.trim() ?? field.getAttribute("aria-label") ?? field.name;
      const words = field.selectedOptions?.[0]?.text;
      if (field.value !== was) copy.fields[idOf(field)] = { value: field.value, was, label, words };
      else if (field === changed) delete copy.fields[idOf(field)];
    }
    const others = fieldsAt(name).filter((field) => field.form !== form).map(idOf);
    for (const [id, kept] of Object.entries(copy.fields)) {
      if (mark && !others.includes(id)) kept.mark = mark; // the server repeats it once it has taken the form
    }
    store(name, copy);
  }

  const store = (name, copy) => (Object.keys(copy.fields).length ? write(name, copy) : drop(name));

  document.addEventListener("input", ({ target }) => {
    if (fieldsOf(target.form).includes(target)) keep(target.form, target);
  });

  // On the window, so that it runs after whatever may stop the form from going.
  addEventListener("submit", ({ target: form, defaultPrevented }) => {
    if (addressOf(form) === signOut) return forgetUser(user);
    if (defaultPrevented || !fieldsOf(form).length) return;
    const bytes = [...crypto.getRandomValues(new Uint8Array(8))];
    const mark = bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("");
    const carrier = form.elements["unsent-mark"] ?? form.appendChild(make("input", { type: "hidden", name: "unsent-mark" }));
    carrier.value = mark;
    keep(form, null, mark);
  });

  // A form that HTMX sends gets no redirect. If it was refused, the reply has the text in it.
  document.addEventListener("htmx:beforeOnLoad", ({ detail: { elt, xhr } }) => {
    const copy = xhr.status === 200 && fieldsOf(elt).length && read(addressOf(elt));
    if (!copy) return;
    fieldsOf(elt).forEach((field) => delete copy.fields[idOf(field)]);
    store(addressOf(elt), copy);
  });

  // Putting it back.

  const putBack = new Map(); // the labels of the fields that this page has filled, by the name of their copy
  const met = new WeakSet(); // a field is filled only as it appears, or another tab's typing would creep into it

  function restore({ isRefresh }) {
    forget();
    const forms = [...document.forms].filter((form) => fieldsOf(form).length);
    // Or Back would have the browser refill the form by itself, with an old decision under a new revision.
    forms.forEach((form) => form.setAttribute("autocomplete", "off"));
    const banners = [];
    for (const name of names()) {
      const copy = read(name);
      const fields = fieldsAt(name);
      if (!copy?.fields || !(fields.length || [name, copy.page].includes(location.pathname))) continue;
      const aside = [];
      for (const [id, kept] of Object.entries(copy.fields)) {
        const field = fields.find((one) => idOf(one) === id);
        const fits = field && (!field.options || [...field.options].some((option) => option.value === kept.value));
        if (!fits) {
          if (!(wasRefused(name) && isQuoted(kept.value))) aside.push({ ...kept });
        } else if (served(field) === kept.value && !wasRefused(name)) {
          delete copy.fields[id]; // the server has it, though its reply never came
          store(name, copy);
        } else if (field.value === kept.value || field.value !== served(field)) {
          continue; // it is there, or something newer is being typed
        } else if (served(field) === kept.was) {
          if (met.has(field)) continue;
          field.value = kept.value;
          if (!isRefresh) putBack.set(name, [...(putBack.get(name) ?? []), kept.label]);
        } else {
          aside.push({ ...kept, field });
        }
      }
      sayIfKept(name);
      if (read(name) && (putBack.has(name) || aside.length)) banners.push(banner(name, copy, aside));
    }
    forms.flatMap(fieldsOf).forEach((field) => met.add(field));
    // Left alone if it would read the same, so that a refresh neither repeats it aloud nor takes the focus.
    if (banners.map((one) => one.textContent).join("") !== notice.textContent) notice.replaceChildren(...banners);
  }

  const isQuoted = (text) => [...document.querySelectorAll("q")].some((q) => !notice.contains(q) && q.textContent === text.trim());
  const fieldsAt = (name) => [...document.forms].filter((form) => addressOf(form) === name).flatMap(fieldsOf);

  function make(tag, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  }

  function button(words, act) {
    const onclick = () => {
      act();
      restore({ isRefresh: true });
      if (document.activeElement === document.body) document.getElementById("content").focus();
    };
    return make("button", { type: "button", className: "link-button", onclick }, words);
  }

  function banner(name, copy, aside) {
    const lines = [];
    const line = (...parts) => lines.push(make("p", { className: "govuk-body govuk-!-margin-bottom-2" }, ...parts));
    if (putBack.has(name)) {
      const labels = putBack.get(name).map((label) => `“${label}”`);
      const wasSent = Object.values(copy.fields).some((kept) => kept.mark);
      const state = wasSent ? "It may not have been recorded: check before you send it again." : "It has not been sent.";
      line(make("strong", {}, `What you typed is back in ${labels.join(" and ")}.`), ` ${state}`);
    }
    for (const { label, value, words, field } of aside) {
      const why = field ? `“${label}” has changed since you typed, so yours was not put back.` : `This page no longer has a place for your “${label}”.`;
      line(make("strong", {}, why), ...(value ? [" You had: ", make("q", { className: "typed" }, words ?? value)] : [" You had emptied it."]));
      if (!field) continue;
      const use = () => {
        const present = fieldsAt(name).find((one) => idOf(one) === idOf(field));
        present.value = value;
        present.focus();
        keep(present.form, present);
      };
      line(button(`Replace “${label}” with mine`, use));
    }
    const discard = () => {
      drop(name);
      putBack.delete(name);
      fieldsAt(name).forEach((field) => (field.value = served(field)));
    };
    line(button("Discard what I typed", discard));
    return make("div", { className: `banner${aside.length ? " banner--warning" : ""}` }, ...lines);
  }

  restore({ isRefresh: false });
  document.addEventListener("htmx:afterSwap", () => restore({ isRefresh: true }));
  addEventListener("pageshow", ({ persisted }) => persisted && restore({ isRefresh: true }));

  return { names, read, write, drop, isPosted };
})();
