// The API's types, under the names that the scripts use. `npm run lint` generates them from the OpenAPI document, so
// a change to the API that would break a screen fails the check.
import type { components } from "../../../node_modules/.cache/openapi.d.ts";

type Schemas = components["schemas"];

declare global {
  namespace API {
    type Activity = Schemas["Tally"];
    type BatchResult = Schemas["BatchResult"];
    type Breakdown = Schemas["Breakdown"];
    type Claim = Schemas["Claim"];
    type Counts = Omit<Point, "start" | "from" | "to" | "state">;
    type Delivery = Schemas["Delivery"];
    type Domain = Schemas["Domain"];
    type Edit = Schemas["Edit"];
    type Experiment = Schemas["Experiment"];
    type ImportReport = Schemas["ImportReport"];
    type Invitation = Schemas["Invitation"];
    type InvitationPreview = Schemas["InvitationPreview"];
    type Key = Schemas["Key"];
    type Link = Schemas["ListedLink"];
    type Me = Schemas["Me"];
    type Member = Schemas["Member"];
    type Point = Schemas["Point"];
    type Problem = Schemas["Problem"];
    type Recent = Schemas["Recent"];
    type Row = Schemas["Breakdown"]["items"][number];
    type Rule = Schemas["Rule"];
    type Series = Schemas["Series"];
    type ServerUser = Schemas["ServerUser"];
    type ServerWorkspace = Schemas["ServerWorkspace"];
    type Share = Schemas["ShareLink"];
    type SharedReport = Schemas["SharedReport"];
    type Template = Schemas["Template"];
    type Totals = Schemas["Totals"];
    type TryResult = Schemas["TryResult"];
    type UTM = Schemas["UTM"];
    type Variant = Schemas["Variant"];
    type Webhook = Schemas["Webhook"];
  }
}
