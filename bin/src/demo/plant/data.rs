//! The made-up systems and strategies of the two sites.

use jiff::{ToSpan, civil::date};
use serde_json::{Value, json};

use crate::demo::cycle;

const STRATEGIES_PER_SYSTEM: usize = 24;

pub struct Site {
    pub key: &'static str,
    pub name: &'static str,
    pub password: &'static str,
    equipment: &'static [(Kind, usize)],
}

pub const SITES: [Site; 2] = [
    Site {
        key: "demo",
        name: "Riverside Tower",
        password: "demo-tower-password",
        equipment: &[(CHILLER, 4), (COOLING_TOWER, 4), (PUMP, 6), (AIR_HANDLER, 14)],
    },
    Site {
        key: "campus",
        name: "滨江科技园",
        password: "demo-campus-password",
        equipment: &[(CHILLER, 2), (PUMP, 3), (AIR_HANDLER, 9)],
    },
];

#[derive(Clone, Copy)]
struct Kind {
    prefix: &'static str,
    name: &'static str,
    point: &'static str,
    action: &'static str,
    usual_value: f64,
}

const CHILLER: Kind = Kind {
    prefix: "CH",
    name: "Chiller",
    point: "CHWS.SP",
    action: "Reset chilled-water supply temperature",
    usual_value: 7.0,
};
const COOLING_TOWER: Kind = Kind {
    prefix: "CT",
    name: "Cooling tower",
    point: "FAN.HZ",
    action: "Trim fan speed",
    usual_value: 38.0,
};
const PUMP: Kind = Kind {
    prefix: "P",
    name: "Secondary pump",
    point: "DP.SP",
    action: "Reset differential pressure",
    usual_value: 120.0,
};
const AIR_HANDLER: Kind = Kind {
    prefix: "AHU",
    name: "Air handler",
    point: "SAT.SP",
    action: "Reset supply-air temperature",
    usual_value: 16.0,
};

pub(super) struct System {
    id: usize,
    kind: Kind,
    number: usize,
}

impl Site {
    pub(super) fn systems(&self) -> impl Iterator<Item = System> {
        let units = self
            .equipment
            .iter()
            .flat_map(|&(kind, count)| (1..=count).map(move |number| (kind, number)));
        units.zip(101..).map(|((kind, number), id)| System { id, kind, number })
    }

    pub(super) fn has_point(&self, point_id: &str) -> bool {
        self.systems().any(|system| {
            [system.kind.point, "MODE", "AI.MODE"]
                .iter()
                .any(|point| system.point(point) == point_id)
        })
    }
}

impl System {
    pub(super) fn code(&self) -> String {
        format!("{}{}_OPT", self.kind.prefix, self.number)
    }

    pub(super) fn mode_point(&self) -> String {
        self.point("AI.MODE")
    }

    pub(super) fn record(&self) -> Value {
        json!({
            "id": self.id,
            "name": self.name(),
            "code": self.code(),
            "remark": self.kind.action,
            "ctrl_mode_point_id": self.mode_point(),
            "status_formula": self.status_formula(),
        })
    }

    /// `mode` is what was last written to the system's mode point.
    pub(super) fn online(&self, mode: Option<String>) -> Value {
        json!({
            "id": self.id,
            "name": self.name(),
            "code": self.code(),
            "status": f64::from(self.id.is_multiple_of(9)),
            "control_mode": f64::from(mode.map_or(self.is_automatic(), |mode| mode == "1")),
            "ctrl_mode_point_id": self.mode_point(),
            "status_formula": self.status_formula(),
        })
    }

    pub(super) fn strategies(&self) -> impl Iterator<Item = Value> {
        (0..STRATEGIES_PER_SYSTEM).map(|age| {
            let created = date(2026, 1, 5).at(22, 0, 0, 0).saturating_sub((age as i64 * 240 + self.id as i64 % 30).minutes());
            let value = self.kind.usual_value + cycle(&[0.0, 0.5, 1.0, -0.5, 1.5], age + self.id);
            json!({
                "id": self.id * 1000 + STRATEGIES_PER_SYSTEM - age,
                "workflow_id": format!("wf-{}", self.id),
                "code": self.code(),
                "status": u8::from((age + self.id).is_multiple_of(11)),
                "auto_exec": self.is_automatic(),
                "operation_name": self.kind.action,
                "create_time": created.strftime("%F %T").to_string(),
                "data": {"rcmd": [{"group": self.name(), "points": [{"point_id": self.point(self.kind.point), "value": value}]}]},
            })
        })
    }

    fn name(&self) -> String {
        format!("{} {} optimiser", self.kind.name, self.number)
    }

    fn point(&self, name: &str) -> String {
        format!("{}{}.{name}", self.kind.prefix, self.number)
    }

    fn status_formula(&self) -> String {
        format!("{} == 0", self.point("FAULT"))
    }

    fn is_automatic(&self) -> bool {
        self.id.is_multiple_of(3)
    }
}
