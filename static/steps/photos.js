// Photos are added as soon as they are chosen, so that none is left behind when the request is submitted.
document.getElementById("id_photos").addEventListener("change", ({ target }) => {
  if (target.files.length) target.form.requestSubmit();
});
