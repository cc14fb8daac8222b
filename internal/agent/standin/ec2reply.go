package standin

import (
	"encoding/xml"
)

// ec2Reply has those fields of EC2's answers that the provider reads.
type ec2Reply struct {
	XMLName   xml.Name
	Errors    []string      `xml:"Errors>Error>Code"`
	Volumes   []ec2Volume   `xml:"volumeSet>item"`
	Instances []ec2Instance `xml:"reservationSet>item>instancesSet>item"`
}

type ec2Volume struct {
	ID          string          `xml:"volumeId"`
	Zone        string          `xml:"availabilityZone"`
	State       string          `xml:"status"`
	Attachments []ec2Attachment `xml:"attachmentSet>item"`
}

type ec2Attachment struct {
	Instance string `xml:"instanceId"`
	Device   string `xml:"device"`
	State    string `xml:"status"`
}

type ec2Instance struct {
	ID      string      `xml:"instanceId"`
	Name    string      `xml:"privateDnsName"`
	Zone    string      `xml:"placement>availabilityZone"`
	State   string      `xml:"instanceState>name"`
	Tag     string      `xml:"tagSet>item>key"`
	Devices []ec2Device `xml:"blockDeviceMapping>item"`
}

type ec2Device struct {
	Name   string `xml:"deviceName"`
	Volume string `xml:"ebs>volumeId"`
	State  string `xml:"ebs>status"`
}

func (r *ec2Reply) describe(call EC2Call, node string) {
	volume := ec2Volume{ID: EC2Volume, Zone: EC2Zone, State: "available"}
	instance := ec2Instance{ID: EC2Instance, Name: node, Zone: EC2Zone, State: "running", Tag: "kubernetes.io/cluster/" + EC2Cluster}
	if call.State != Detached {
		volume.State, volume.Attachments = "in-use", []ec2Attachment{{EC2Instance, call.Device, call.State}}
		instance.Devices = []ec2Device{{call.Device, EC2Volume, call.State}}
	}
	switch call.Action {
	case "DescribeVolumes":
		r.Volumes = []ec2Volume{volume}
	case "DescribeInstances":
		r.Instances = []ec2Instance{instance}
	}
}
