import { bar, byId, counted, pause, request } from "./common.js";

const POLL_MILLISECONDS = 3000;

let answers = 0;
let reported = 0;

function loadReport() {
  reported = answers;
  byId("fitting").textContent = "Fitting a model to the answers…";
  byId("refresh").disabled = true;
  byId("report").src = byId("open").href;
}

function showProgress({ invitation, goal, answered }) {
  const people = Object.entries(answered);
  answers = people.reduce((sum, [, count]) => sum + count, 0);
  if (!byId("invitation").value) byId("invitation").value = invitation;
  byId("total").textContent =
    `${counted(answers, "answer")} from ${counted(people.length, "respondent")}.`;
  byId("people").replaceChildren(
    ...people.map(([who, count]) => bar(`${who}: ${count} of ${goal}`, count / goal)),
  );
  if (answers && !reported) loadReport();
}

byId("download").href = `${location.pathname}/answers.csv`;
byId("open").href = `${location.pathname}/report`;
byId("refresh").addEventListener("click", loadReport);

byId("report").addEventListener("load", () => {
  if (!byId("report").src) return;
  byId("fitting").textContent = `As of ${counted(reported, "answer")}.`;
  byId("refresh").disabled = byId("report").hidden = false;
});

byId("copy").addEventListener("click", async () => {
  byId("invitation").select();
  if (!navigator.clipboard) return; // Without HTTPS, the link is only selected.
  await navigator.clipboard.writeText(byId("invitation").value);
  byId("copy").textContent = "Copied";
});

for (let progress; (progress = await request("/progress")); await pause(POLL_MILLISECONDS)) {
  showProgress(progress);
}
