// Choose a headline and report a click, with fetch. Needs Node 18+ and a running `banditd serve`.
const agent = process.env.BANDITD_URL ?? "http://127.0.0.1:8000";

async function post(path, body) {
  const response = await fetch(agent + path, {
    method: "POST",
    headers: { "X-API-Key": process.env.BANDITD_KEY ?? "" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(5000),
  });
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error.message), answer.error);
  return answer;
}

const experiment = "fetch-headline";
try {
  await post("/experiments", {
    name: experiment,
    arms: ["short", "long"],
    feedback: "successes_only",
    window_seconds: 600,
  });
} catch (error) {
  if (error.code !== "experiment_exists") throw error;
}

for (const unit of ["visitor-1", "visitor-2", "visitor-3"]) {
  const { arm, decision_id } = await post("/choose", { experiment, unit });
  console.log(`${unit} sees ${arm}`);

  // Only visitor-2 clicks. The others become failures when their ten minutes end.
  if (unit === "visitor-2") {
    const { status } = await post("/observe", { decision_id, reward: 1 });
    console.log(`${unit} clicks: ${status}`);
  }
}
