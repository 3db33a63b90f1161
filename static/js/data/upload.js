// Sends a form's files in batches with a progress bar, and takes files and folders that are dropped on it.
const BATCH_FILES = 200;
const BATCH_BYTES = 64 * 2 ** 20;

function* batches(files) {
  let batch = [];
  let bytes = 0;
  for (const entry of files) {
    if (batch.length === BATCH_FILES || (batch.length && bytes + entry.file.size > BATCH_BYTES)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(entry);
    bytes += entry.file.size;
  }
  yield batch;
}

// fetch cannot report an upload's progress.
function post(address, body, onProgress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", address);
    request.responseType = "json";
    request.setRequestHeader("Accept", "application/json");
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onerror = () => reject(new Error("The upload was cut off. Try again: nothing is added twice."));
    request.onload = () => {
      if (request.response?.page) resolve(request.response.page);
      else if (request.status === 413) reject(new Error("The server does not take files this large."));
      else reject(new Error(request.response?.error ?? "The upload failed. Reload the page and try again."));
    };
    request.send(body);
  });
}

async function filesUnder(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [{ file, path: entry.fullPath }];
  }
  const reader = entry.createReader();
  const found = [];
  // A folder is listed a hundred entries at a time.
  for (;;) {
    const entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!entries.length) return found.flat();
    found.push(...(await Promise.all(entries.map(filesUnder))));
  }
}

async function dropped(transfer) {
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const found = items.map((item) => {
    const entry = item.webkitGetAsEntry();
    const file = item.getAsFile();
    return entry ? filesUnder(entry) : [{ file, path: file.name }];
  });
  return (await Promise.all(found)).flat();
}

function enhance(form) {
  const inputs = [...form.querySelectorAll("input[type=file]")];
  const status = form.querySelector("[data-status]");
  const error = form.querySelector("[data-error]");
  const button = form.querySelector("button");
  const warn = (event) => event.preventDefault();

  async function send(files) {
    if (!files.length) throw new Error("Choose a file first.");
    if (files.length > 1 && !inputs[0].multiple) throw new Error("Import one file at a time.");
    const large = files.find(({ file }) => file.size > Number(form.dataset.maxBytes));
    if (large) throw new Error(`${large.file.name} is larger than ${form.dataset.maxBytes / 2 ** 30} GB. Split it.`);
    const weight = (entries) => entries.reduce((sum, { file }) => sum + file.size + 1, 0);
    const [parts, total] = [[...batches(files)], weight(files)];
    let [page, sent] = [null, 0];
    status.hidden = false;
    status.querySelector("p").textContent = `Uploading ${files.length === 1 ? files[0].file.name : `${files.length} files`}…`;
    for (const part of parts) {
      const body = new FormData(form);
      body.delete("files");
      for (const { file, path } of part) {
        body.append("files", file);
        body.append("paths", path);
      }
      if (part !== parts.at(-1)) body.append("more", "1");
      const size = weight(part);
      page = await post(page ? `${page}files/` : form.action, body, (share) => {
        status.querySelector("progress").value = (sent + share * size) / total;
      });
      sent += size;
    }
    return page;
  }

  async function upload(files) {
    if (button.disabled) return;
    [button.disabled, error.hidden] = [true, true];
    addEventListener("beforeunload", warn);
    try {
      // A folder may hold thousands of hidden files, as .git does.
      const page = await send((await files).filter(({ path }) => !path.includes("/.")));
      removeEventListener("beforeunload", warn);
      location.assign(page);
    } catch (failure) {
      removeEventListener("beforeunload", warn);
      [error.textContent, error.hidden] = [failure.message, false];
      reset();
    }
  }

  function reset() {
    [button.disabled, status.hidden] = [false, true];
  }

  addEventListener("pageshow", (event) => event.persisted && reset());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    upload(inputs.flatMap((input) => [...input.files]).map((file) => ({ file, path: file.webkitRelativePath || file.name })));
  });
  form.addEventListener("dragover", () => form.classList.add("dragging"));
  form.addEventListener("dragleave", () => form.classList.remove("dragging"));
  form.addEventListener("drop", (event) => {
    form.classList.remove("dragging");
    upload(dropped(event.dataTransfer));
  });
}

const forms = document.querySelectorAll("form[data-upload]");
forms.forEach(enhance);
// Otherwise a file that is dropped, even beside a form, replaces the page.
for (const name of forms.length ? ["dragover", "drop"] : []) addEventListener(name, (event) => event.preventDefault());
