// Photos are added as soon as they are chosen.
document.getElementById("id_photos").addEventListener("change", ({ target }) => {
  if (target.files.length) document.getElementById("add-photos").click();
});
